package dev.pghush.server.report;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.re2j.Pattern;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.internal.flood.Burst;
import dev.pghush.rules.internal.template.ConstantWords;
import dev.pghush.rules.internal.template.Placeholder;
import dev.pghush.rules.internal.text.Printable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells which sites flood, and writes the rule that would stop a site. A rule names the function and its wording, so it
 * outlives an edit of the function and holds none of the data. It has a line number only if nothing else will do.
 */
final class Suggestions {
    private final Map<String, List<Tally>> bySite;
    private final Map<String, List<Site>> byFunction;
    private final Map<String, String> rules = new HashMap<>();

    Suggestions(List<Tally> all) {
        bySite = all.stream().collect(groupingBy(each -> each.site().id()));
        byFunction = all.stream().map(Tally::site).distinct().collect(groupingBy(Site::function));
    }

    /** Whether a site floods, over all its users. */
    boolean flood(Site site) {
        Tally.Counts all = requireNonNull(bySite.get(site.id())).stream()
                .map(Tally::counts)
                .reduce(Tally.Counts::plus)
                .orElseThrow();
        // The server's INFO is what VERBOSE has asked for.
        return !isServers(site, "info")
                && (site.flooded() || Burst.isFlood(all.notices(), all.statements(), all.bytes()));
    }

    /** The rule in HOCON on one line, or empty for what no rule can or should touch. */
    String rule(Site site) {
        return rules.computeIfAbsent(site.id(), id -> write(site));
    }

    private static boolean isServers(Site site, String severity) {
        return site.source().equals("server") && site.severity().equals(severity);
    }

    private String write(Site site) {
        boolean serverWarning = isServers(site, "warning");
        if (site.severity().equals(Severity.OTHER.label())
                || (serverWarning && site.sqlstate().matches("57P0[12]"))) {
            return "";
        }
        String wording = ConstantWords.regex(site.template());
        String match = String.join(", ", match(site, wording));
        String stem = (site.function().isEmpty() ? site.severity() : site.qualifiedFunction())
                .replaceAll("[^A-Za-z0-9]+", "-");
        return "{ name = \"hush-%.40s-%08x\", match { %s }, %s, replay-before-error = 10%s }"
                .formatted(
                        stem,
                        match.hashCode(),
                        match,
                        action(site, wording),
                        serverWarning ? ", include-server-warnings = true" : "");
    }

    private List<String> match(Site site, String wording) {
        List<Site> rivals = rivals(site, wording);
        boolean byLine = site.line() > 0
                && (wording.isEmpty() || rivals.stream().anyMatch(rival -> rival.line() != site.line()));
        List<String> keys = new ArrayList<>();
        keys.add("severity = " + site.severity());
        if (site.source().equals("server")) {
            keys.add("source = server");
            if (!site.sqlstate().isEmpty()) {
                keys.add("sqlstate = " + Printable.quoted(site.sqlstate()));
            }
        }
        if (!site.helper().isEmpty()) {
            // Several helpers may lead to one caller, and rules see only the innermost function by name.
            String caller = (site.schema().isEmpty() ? "" : Pattern.quote(site.schema()) + "\"?\\.\"?")
                    + Pattern.quote(site.function());
            keys.add("context = "
                    + Printable.quoted("[^\\w]" + caller + "[\"( ]" + (byLine ? ".*\\D" + site.line() + "\\D" : "")));
        } else if (!site.function().isEmpty()) {
            keys.add("function = " + Printable.quoted(site.qualifiedFunction()));
            if (byLine) {
                keys.add("line = " + site.line());
            }
            if (site.schema().isEmpty()
                    && rivals.stream().anyMatch(rival -> !rival.schema().isEmpty())) {
                // A name without a schema matches in every schema, so ask that there be none ahead of it.
                keys.add("context = " + Printable.quoted("^[^.\\n]*" + Pattern.quote(site.function())));
            }
        }
        if (!wording.isEmpty()) {
            keys.add("message = " + Printable.quoted(wording));
        }
        return keys;
    }

    /** The other sites that a rule on this one's function and wording would take too. */
    private List<Site> rivals(Site site, String wording) {
        Pattern pattern = Pattern.compile(wording);
        return byFunction.getOrDefault(site.function(), List.of()).stream()
                .filter(other -> !other.id().equals(site.id())
                        && other.severity().equals(site.severity())
                        && (site.schema().isEmpty() || site.schema().equals(other.schema()))
                        && pattern.matcher(other.shownTemplate()).find())
                .toList();
    }

    private static String action(Site site, String wording) {
        if (site.severity().equals("warning")) {
            return "action = dedupe, by = site";
        }
        // A logging helper, or a rule with little to go by, also sees the lines that matter. Cut only their loops.
        boolean helper = site.severalCallers() && site.template().contains(Placeholder.TEXT.encoded);
        return helper || wording.isEmpty()
                ? "action = rate-limit, rate = \"1/s\", burst = 20, each = site, spare = 3"
                : "action = drop";
    }
}
