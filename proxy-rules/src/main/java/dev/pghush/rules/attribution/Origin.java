package dev.pghush.rules.attribution;

import dev.pghush.core.policy.Severity;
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
        String serverPlace) {
    /** An origin of which no more is known than its function's name. */
    public Origin(
            Template template,
            String function,
            int line,
            Severity severity,
            String user,
            String database,
            String application) {
        this(template, function, line, severity, user, database, application, 0, "", "");
    }

    /** The function with its schema, such as {@code billing.sync}. */
    public String qualifiedFunction() {
        return schema.isEmpty() ? function : schema + "." + function;
    }

    /** The site as people read it, such as {@code billing.sync:12}, or empty if nothing is known of it. */
    public String place() {
        return function.isEmpty() ? serverPlace : qualifiedFunction() + (line > 0 ? ":" + line : "");
    }

    Origin with(Template learned) {
        return new Origin(learned, function, line, severity, user, database, application, site, schema, serverPlace);
    }
}
