package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Template;

/**
 * What the notices of a group have in common: their site, and whose sessions they came to.
 *
 * @param template learned from all messages of the site, so it is the same for each of its groups
 * @param function the innermost function that is not a logging helper, or empty if there is none
 * @param line the line in that function, or 0 if it is not known
 * @param site a hash that the groups of one site share
 * @param schema the function's, or empty if the server did not name it
 * @param serverPlace the file and line in the server's source, if the notice is the server's own; else empty
 * @param route the name of the route that the sessions came by
 */
public record Origin(
        Template template,
        String function,
        int line,
        Severity severity,
        String user,
        String database,
        String application,
        long site,
        String schema,
        String serverPlace,
        String route) {
    private static final int MAX_PLACE = 80;

    /** An origin of which no more is known than its function's name. */
    public Origin(
            Template template,
            String function,
            int line,
            Severity severity,
            String user,
            String database,
            String application) {
        this(template, function, line, severity, user, database, application, 0, "", "", SessionIdentity.DEFAULT_ROUTE);
    }

    /** The origin of a notice, with the guess from its message for a template. It leaves the sites' cursor at the function. */
    static Origin of(Notice notice, SessionView session, Sites sites) {
        long site = sites.blamed(notice, session);
        boolean inFunction = sites.toBlamed(notice);
        CallStack stack = sites.stack();
        SessionIdentity who = session.identity();
        return new Origin(
                Template.of(requireNonNullElse(notice.text(Field.MESSAGE), "")),
                inFunction ? stack.name() : "",
                inFunction ? stack.line() : 0,
                notice.severity(),
                who.user(),
                who.database(),
                who.application(),
                site,
                inFunction ? stack.schema() : "",
                serverPlace(notice),
                who.route());
    }

    /** The function with its schema, such as {@code billing.sync}. */
    public String qualifiedFunction() {
        return place(schema, function, 0);
    }

    /** The site as people read it, such as {@code billing.sync:12}, or empty if nothing is known of it. */
    public String place() {
        return function.isEmpty() ? serverPlace : place(schema, function, line);
    }

    static String place(String schema, String function, int line) {
        return (schema.isEmpty() ? "" : schema + ".") + function + (line > 0 ? ":" + line : "");
    }

    Origin with(Template learned) {
        return new Origin(
                learned, function, line, severity, user, database, application, site, schema, serverPlace, route);
    }

    private static String serverPlace(Notice notice) {
        CharSequence file = notice.text(Field.FILE);
        if (notice.source() != Source.SERVER || file == null) {
            return "";
        }
        String place = file + ":" + requireNonNullElse(notice.text(Field.LINE), "0");
        return place.substring(0, Math.min(place.length(), MAX_PLACE));
    }
}
