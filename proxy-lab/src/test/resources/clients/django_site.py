"""A Django site in one file. After a database, it takes "migrate", or a session, a page and how often to ask for it."""
import sys
from wsgiref.util import setup_testing_defaults

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="test",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": sys.argv[1]}},
    INSTALLED_APPS=["django.contrib." + app for app in ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[{
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": [
            "django.template.context_processors.request",
            "django.contrib.auth.context_processors.auth",
            "django.contrib.messages.context_processors.messages",
        ]},
    }],
)
django.setup()

from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.postgres.fields import ArrayField
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpResponse
from django.test import Client
from django.urls import path


class Document(models.Model):
    id = models.AutoField(primary_key=True)
    title = models.TextField()
    body = models.TextField()
    embedding = ArrayField(models.FloatField())

    class Meta:
        # The admin wants an installed application, and this file is none.
        app_label = "auth"
        db_table = "documents"


admin.site.register(Document, list_display=["title"], list_per_page=20)
urlpatterns = [
    path("admin/", admin.site.urls),
    path("title/", lambda request: HttpResponse(Document.objects.values_list("title", flat=True).get(id=1))),
]

if sys.argv[2] == "migrate":
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Document)
    browser = Client()
    browser.force_login(User.objects.create_superuser("admin"))
    print(browser.cookies["sessionid"].value)
else:
    session, page, times = sys.argv[2:]
    site = get_wsgi_application()
    for number in range(1, int(times) + 1):
        request = {"PATH_INFO": page, "QUERY_STRING": f"p={number}", "HTTP_COOKIE": "sessionid=" + session}
        setup_testing_defaults(request)
        response = site(request, lambda status, headers: None)
        assert response.status_code == 200, response
        response.close()
