"""Prints how the server sees Django, with DATABASE_URL as it is and with an sslmode in the settings."""
import os

import dj_database_url
import django
from django.conf import settings
from django.db import connections

settings.configure(DATABASES={
    "default": dj_database_url.config(engine="django.db.backends.postgresql"),
    "insisting": dj_database_url.config(engine="django.db.backends.postgresql", ssl_require=True),
})
django.setup()
for name in settings.DATABASES:
    with connections[name].cursor() as cursor:
        cursor.execute(os.environ["WHO"])
        print("django", name, cursor.fetchone()[0])
