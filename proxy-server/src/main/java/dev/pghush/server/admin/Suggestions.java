package dev.pghush.server.admin;

import static java.util.stream.Collectors.groupingBy;

import com.google.re2j.Pattern;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Origin;
import dev.pghush.rules.attribution.Sample;
import dev.pghush.rules.internal.template.ConstantWords;
import dev.pghush.rules.internal.template.Placeholder;
import dev.pghush.server.log.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Tells which sites flood, and writes the rule that would stop a site. A rule names the function and its wording, so it
 * outlives an edit of the function and holds none of the data. It has a line number only if nothing else will do.
 */
final class Suggestions {
    // A flood is a loop, or a line that is not in one and has cost a lot all the same.
    private static final int LOOP_NOTICES = 100;
    private static final int NOTICES_A_STATEMENT = 10;
    private static final int COSTLY_NOTICES = 10;
    private static final long COSTLY_BYTES = 1_000_000;

    private final Map<Long, List<Offender>> bySite;
    private final Map<String, List<Offender>> byFunction;

    Suggestions(List<Offender> all) {
        bySite = all.stream().collect(groupingBy(each -> each.origin().site()));
        byFunction = all.stream().collect(groupingBy(each -> each.origin().function()));
    }

    /** Whether the offender's site floods, over all its users. */
    boolean flood(Offender offender) {
        List<Offender> rows = rows(offender);
        long notices = rows.stream().mapToLong(Offender::notices).sum();
        long statements = rows.stream().mapToLong(Offender::statements).sum();
        long bytes = rows.stream().mapToLong(Offender::bytes).sum();
        // The server's INFO is what VERBOSE has asked for.
        boolean askedFor = offender.origin().severity() == Severity.INFO
                && offender.sample().source() == Source.SERVER;
        return !askedFor
                && ((notices >= LOOP_NOTICES && notices >= NOTICES_A_STATEMENT * statements)
                        || (notices >= COSTLY_NOTICES && bytes >= COSTLY_BYTES));
    }

    /** The rule in HOCON on one line, the same for each row of a site, or empty for what no rule can or should touch. */
    String rule(Offender any) {
        Offender offender = rows(any).get(0);
        Origin origin = offender.origin();
        Sample sample = offender.sample();
        boolean serverWarning = origin.severity() == Severity.WARNING && sample.source() == Source.SERVER;
        if (origin.severity() == Severity.OTHER
                || (serverWarning && sample.sqlState().matches("57P0[12]"))) {
            return "";
        }
        String wording = ConstantWords.regex(origin.template().encoded());
        String match = String.join(", ", match(offender, wording));
        String stem = (origin.function().isEmpty() ? origin.severity().label() : origin.qualifiedFunction())
                .replaceAll("[^A-Za-z0-9]+", "-");
        return "{ name = \"hush-%.40s-%08x\", match { %s }, %s, replay-before-error = 10%s }"
                .formatted(
                        stem,
                        match.hashCode(),
                        match,
                        action(offender, wording),
                        serverWarning ? ", include-server-warnings = true" : "");
    }

    private List<String> match(Offender offender, String wording) {
        Origin origin = offender.origin();
        Sample sample = offender.sample();
        List<Origin> rivals = rivals(origin, wording);
        boolean byLine = origin.line() > 0
                && (wording.isEmpty() || rivals.stream().anyMatch(rival -> rival.line() != origin.line()));
        List<String> keys = new ArrayList<>();
        keys.add("severity = " + origin.severity().label());
        if (sample.source() == Source.SERVER) {
            keys.add("source = server");
            if (!sample.sqlState().isEmpty()) {
                keys.add("sqlstate = " + Printable.quoted(sample.sqlState()));
            }
        }
        if (!sample.helper().isEmpty()) {
            // Several helpers may lead to one caller, and rules see only the innermost function by name.
            String caller = (origin.schema().isEmpty() ? "" : Pattern.quote(origin.schema()) + "\"?\\.\"?")
                    + Pattern.quote(origin.function());
            keys.add("context = "
                    + Printable.quoted("[^\\w]" + caller + "[\"( ]" + (byLine ? ".*\\D" + origin.line() + "\\D" : "")));
        } else if (!origin.function().isEmpty()) {
            keys.add("function = " + Printable.quoted(origin.qualifiedFunction()));
            if (byLine) {
                keys.add("line = " + origin.line());
            }
            if (origin.schema().isEmpty()
                    && rivals.stream().anyMatch(rival -> !rival.schema().isEmpty())) {
                // A name without a schema matches in every schema, so ask that there be none ahead of it.
                keys.add("context = " + Printable.quoted("^[^.\\n]*" + Pattern.quote(origin.function())));
            }
        }
        if (!wording.isEmpty()) {
            keys.add("message = " + Printable.quoted(wording));
        }
        return keys;
    }

    /** The other sites that a rule on this one's function and wording would take too. */
    private List<Origin> rivals(Origin origin, String wording) {
        Pattern pattern = Pattern.compile(wording);
        return byFunction.getOrDefault(origin.function(), List.of()).stream()
                .map(Offender::origin)
                .filter(other -> other.site() != origin.site()
                        && other.severity() == origin.severity()
                        && (origin.schema().isEmpty() || origin.schema().equals(other.schema()))
                        && pattern.matcher(other.template().toString()).find())
                .toList();
    }

    private static String action(Offender offender, String wording) {
        Origin origin = offender.origin();
        if (origin.severity() == Severity.WARNING) {
            return "action = dedupe, by = site";
        }
        // A logging helper, or a rule with little to go by, also sees the lines that matter. Cut only their loops.
        boolean helper =
                offender.severalCallers() && origin.template().encoded().contains(Placeholder.TEXT.encoded);
        return helper || wording.isEmpty()
                ? "action = rate-limit, rate = \"1/s\", burst = 20, each = site, spare = 3"
                : "action = drop";
    }

    private List<Offender> rows(Offender offender) {
        return bySite.getOrDefault(offender.origin().site(), List.of(offender));
    }
}
