package dev.pghush.rules.attribution;

import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.text.Template;

/**
 * What the notices of an {@link Offender} have in common: their site, and whose sessions they came to.
 *
 * @param template learned from all messages of the site, so it is the same for each of its offenders
 * @param function the innermost function that is not a logging helper, or empty if there is none
 * @param line the line in that function, or 0 if it is not known
 * @param site a hash that the offenders of one site share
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

    /** The function with its schema, such as {@code billing.sync}. */
    public String qualifiedFunction() {
        return Site.place(schema, function, 0);
    }

    /** The site as people read it, such as {@code billing.sync:12}, or empty if nothing is known of it. */
    public String place() {
        return function.isEmpty() ? serverPlace : Site.place(schema, function, line);
    }
}
