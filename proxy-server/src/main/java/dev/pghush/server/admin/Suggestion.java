package dev.pghush.server.admin;

import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Origin;
import dev.pghush.rules.attribution.Sample;
import dev.pghush.server.log.Printable;
import java.util.ArrayList;
import java.util.List;

/** Writes the rule that would stop an offender. */
final class Suggestion {
    private Suggestion() {}

    /** The rule in HOCON on one line, or empty for what no rule can or should touch. */
    static String rule(Offender offender) {
        Origin origin = offender.origin();
        Sample sample = offender.sample();
        boolean serverWarning = origin.severity() == Severity.WARNING && sample.source() == Source.SERVER;
        if (origin.severity() == Severity.OTHER
                || (serverWarning && sample.sqlState().matches("57P0[12]"))) {
            return "";
        }
        List<String> keys = new ArrayList<>();
        keys.add("database = " + Printable.quoted(origin.database()));
        keys.add("severity = " + origin.severity().label());
        if (!sample.helper().isEmpty()) {
            // Several helpers may lead to one caller, and rules see only the innermost function by name.
            keys.add("context = "
                    + Printable.quoted("[ .\"]" + com.google.re2j.Pattern.quote(origin.function()) + "[\"( ]"));
        } else if (!origin.function().isEmpty()) {
            keys.add("function = " + Printable.quoted(origin.function()));
        }
        keys.add("message = " + Printable.quoted(origin.template().regex()));
        String match = String.join(", ", keys);
        String stem = (origin.function().isEmpty() ? origin.severity().label() : origin.function())
                .replaceAll("[^A-Za-z0-9]+", "-");
        return "{ name = \"hush-%.40s-%08x\", match { %s }, action = drop%s }"
                .formatted(stem, match.hashCode(), match, serverWarning ? ", include-server-warnings = true" : "");
    }
}
