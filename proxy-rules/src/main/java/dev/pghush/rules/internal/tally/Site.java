package dev.pghush.rules.internal.tally;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.template.Learner;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Template;
import java.util.HexFormat;

/**
 * A place that raises notices, and what has been learned of it. Replicas exchange it, so the members keep their names.
 *
 * @param id the same in every process
 * @param place as people read it, such as {@code billing.sync:12}; empty if nothing is known of it
 * @param schema the function's, or empty if the server did not name it
 * @param function the innermost function that is not a logging helper, or empty if there is none
 * @param line the line in that function, or 0 if it is not known
 * @param serverPlace the file and line in the server's source, if the notices are the server's own; else empty
 * @param source {@code raise}, {@code server} or {@code unknown}
 * @param helper the innermost function, if it was skipped as a logging helper; else empty
 * @param template in {@link Template}'s encoded form
 * @param firstCallers a hash of the calls that led to its first notice, or 0 from a replica of 0.2.0
 * @param severalCallers whether it was reached in other ways too, as a logging helper is
 * @param flooded whether it has flooded a session, however quiet it was in others
 */
public record Site(
        String id,
        String place,
        String schema,
        String function,
        int line,
        String serverPlace,
        String severity,
        String source,
        String sqlstate,
        String helper,
        String template,
        long firstCallers,
        boolean severalCallers,
        boolean flooded) {
    private static final int MAX_SERVER_PLACE = 80;

    /** A replica of 0.2.0 sends no {@code serverPlace}. */
    public Site {
        serverPlace = requireNonNullElse(serverPlace, "");
    }

    /** The site of a notice, with the guess from its message for a template. It leaves the sites' cursor at the function. */
    public static Site of(Notice notice, SessionView session, Sites sites) {
        long hash = sites.blamed(notice, session);
        long callers = sites.withCallers(notice, session);
        CallStack stack = sites.stack();
        String innermost = stack.reset(notice.text(Field.CONTEXT)).next() ? stack.name() : "";
        boolean inFunction = sites.toBlamed(notice);
        String function = inFunction ? stack.name() : "";
        String serverPlace = serverPlace(notice);
        String sqlState = requireNonNullElse(notice.text(Field.SQLSTATE), "").toString();
        return new Site(
                id(hash),
                inFunction ? place(stack.schema(), function, stack.line()) : serverPlace,
                inFunction ? stack.schema() : "",
                function,
                inFunction ? stack.line() : 0,
                serverPlace,
                notice.severity().label(),
                Words.of(notice.source()),
                sqlState.matches("[0-9A-Z]{5}") ? sqlState : "",
                innermost.equals(function) ? "" : innermost,
                Template.of(requireNonNullElse(notice.text(Field.MESSAGE), "")).encoded(),
                callers,
                false,
                false);
    }

    /** The id of a hash that {@link Sites#blamed} has given. */
    public static String id(long hash) {
        return HexFormat.of().toHexDigits(hash);
    }

    /** A function as people read it. An empty schema and a line of 0 are left out. */
    public static String place(String schema, String function, int line) {
        return (schema.isEmpty() ? "" : schema + ".") + function + (line > 0 ? ":" + line : "");
    }

    /** The hash that its id stands for. */
    public long hash() {
        return HexFormat.fromHexDigitsToLong(id);
    }

    /** The function with its schema, such as {@code billing.sync}. */
    public String qualifiedFunction() {
        return place(schema, function, 0);
    }

    /** The template as people read it. */
    public String shownTemplate() {
        return new Template(template).toString();
    }

    /** Whether the server itself writes its notices, and no RAISE. */
    public boolean byServer() {
        return source.equals("server");
    }

    /** The same site, for a reader who knows better what to call it and who wrote its notices. */
    public Site named(String otherPlace, String otherSource) {
        return with(otherPlace, otherSource, template, severalCallers, flooded);
    }

    Site learned(String newTemplate, boolean otherCallers, boolean hasFlooded) {
        return with(place, source, newTemplate, otherCallers, hasFlooded);
    }

    /** The site with all that two tallies have learned of it. */
    Site plus(Site other) {
        boolean otherCallers = firstCallers != other.firstCallers && firstCallers != 0 && other.firstCallers != 0;
        return learned(
                Learner.merge(template, other.template),
                severalCallers || other.severalCallers || otherCallers,
                flooded || other.flooded);
    }

    private Site with(String place, String source, String template, boolean severalCallers, boolean flooded) {
        return new Site(
                id,
                place,
                schema,
                function,
                line,
                serverPlace,
                severity,
                source,
                sqlstate,
                helper,
                template,
                firstCallers,
                severalCallers,
                flooded);
    }

    private static String serverPlace(Notice notice) {
        CharSequence file = notice.text(Field.FILE);
        if (notice.source() != Source.SERVER || file == null) {
            return "";
        }
        String place = file + ":" + requireNonNullElse(notice.text(Field.LINE), "0");
        return place.substring(0, Math.min(place.length(), MAX_SERVER_PLACE));
    }
}
