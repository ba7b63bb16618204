package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.Examples;
import dev.pghush.server.report.Advice;
import dev.pghush.server.report.Report;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Adds rules and mutes for the floods and the other costly sites of a report to a file. */
final class SuggestedRules {
    static final String NOTHING = "No new flood so far, so there is nothing to suggest.";

    private SuggestedRules() {}

    /**
     * Adds them for at most so many sites, each to the list that its route uses, and returns what was new.
     *
     * @param mute whether the sessions that hear them are to be muted as well
     * @param remarks is told of each site that gets no rule, and why
     */
    static List<ConfigEdit.Entry> add(Report report, int limit, boolean mute, ConfigEdit file, PrintWriter remarks)
            throws ConfigException {
        Map<String, List<SiteSum>> byRoute = new TreeMap<>();
        Map<String, List<ConfigEdit.Entry>> mutesByRoute = new TreeMap<>();
        SuggestedMutes mutes = new SuggestedMutes(report, file, mute, remarks);
        int taken = 0;
        for (SiteSum site : report.worthCutting()) {
            if (taken == limit) {
                remarks.printf(
                        "Only the largest %s a rule. Raise --limit for the smaller ones, such as %s.%n",
                        limit == 1 ? "site gets" : limit + " sites get", TopTable.place(site));
                break;
            }
            Advice advice = report.advice(site);
            String lead = TopTable.place(site) + (site.floods() ? " floods" : " is costly");
            Set<String> settlers = new TreeSet<>();
            boolean open = false;
            for (String route : site.sum().routes()) {
                Optional<String> settler =
                        file.settledBy(example(site.sum(), route), site.site().hash());
                settler.ifPresent(settlers::add);
                if (settler.isEmpty()) {
                    byRoute.computeIfAbsent(route, any -> new ArrayList<>()).add(site);
                    open = true;
                }
                // A site that the file passes on purpose gets no mute either.
                if (settler.filter(rule -> !rule.startsWith("hush-")).isEmpty()) {
                    mutesByRoute
                            .computeIfAbsent(route, any -> new ArrayList<>())
                            .addAll(mutes.of(site, route, settler.isEmpty()));
                }
            }
            settlers.forEach(rule -> remarks.printf("%s, and is left to the file's rule \"%s\".%n", lead, rule));
            if (open && advice.rule().isEmpty()) {
                remarks.printf("%s, but gets no rule. %s%n", lead, advice.note());
            }
            taken += open && advice.rule().isPresent() ? 1 : 0;
        }
        List<ConfigEdit.Entry> added = new ArrayList<>();
        for (Map.Entry<String, List<SiteSum>> route : byRoute.entrySet()) {
            added.addAll(file.addRules(
                    route.getKey(),
                    route.getValue().stream()
                            .flatMap(site -> rule(site, report))
                            .toList()));
        }
        for (Map.Entry<String, List<ConfigEdit.Entry>> route : mutesByRoute.entrySet()) {
            added.addAll(file.addMutes(route.getKey(), route.getValue()));
        }
        return added.stream().distinct().toList();
    }

    /** A notice such as the site sends, to try the file's rules on. */
    static Example example(SiteRow row, String route) throws ConfigException {
        Site site = row.site();
        Map<String, String> options = new HashMap<>(Map.of(
                "severity", site.severity().equals("other") ? "notice" : site.severity(),
                "user", row.user(),
                "database", row.database(),
                "application", row.application(),
                "source", site.byServer() ? "server" : "raise",
                "route", route,
                "message", site.shownTemplate().replaceAll("<n>|<hex>", "1")));
        if (!site.sqlstate().isEmpty()) {
            options.put("sqlstate", site.sqlstate());
        }
        if (!site.function().isEmpty()) {
            options.put("function", site.place());
        }
        return Examples.fromOptions(options);
    }

    /** The comment leaves the template out, since what has not varied yet can still be data. */
    private static Stream<ConfigEdit.Entry> rule(SiteSum site, Report report) {
        SiteRow.Counts counts = site.counts();
        Advice advice = report.advice(site);
        String sent = "%s sent %s (%s), of which %s reached clients.\n"
                .formatted(
                        TopTable.place(site),
                        Figures.counted(counts.notices(), "notice"),
                        Figures.bytes(counts.bytes()),
                        Figures.bytes(counts.bytes() - counts.suppressedBytes()));
        String projected = counts.monthlyGb() == 0
                ? ""
                : String.format(
                        Locale.ROOT,
                        "It is projected to send %.1f GB a month, costing %.2f. Summaries and replays make the saving a little less.\n",
                        counts.monthlyGb(),
                        counts.monthlyGb() * report.costPerGb());
        return advice.rule().stream().map(rule -> new ConfigEdit.Entry(sent + projected + advice.note(), rule));
    }
}
