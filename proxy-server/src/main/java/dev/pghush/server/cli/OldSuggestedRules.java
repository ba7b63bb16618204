package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.config.ConfigEdit;
import dev.pghush.server.config.Examples;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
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

/** Adds rules and mutes for the floods of a report to a file. */
final class OldSuggestedRules {
    static final String NOTHING = "No new flood so far, so there is nothing to suggest.";

    /** The application names of links between servers, whose notices only pad the caller's log. */
    private static final List<String> LINKS = List.of("dblink", "postgres_fdw");

    private OldSuggestedRules() {}

    /**
     * Adds them for at most so many sites, each to the list that its route uses, and returns what was new.
     *
     * @param remarks is told of each flood that the file has settled already
     */
    static List<ConfigEdit.Entry> add(Offenders report, int limit, ConfigEdit file, PrintWriter remarks)
            throws ConfigException {
        Map<String, List<SiteRows>> byRoute = new TreeMap<>();
        int taken = 0;
        for (SiteRows site : SiteRows.of(report)) {
            OffenderRow largest = site.largest();
            if (taken == limit || !largest.flood() || largest.suggestedRule().isEmpty()) {
                continue;
            }
            Set<String> settlers = new TreeSet<>();
            boolean open = false;
            for (String route : site.routes()) {
                Optional<String> settler = file.settledBy(example(largest, route));
                settler.ifPresent(settlers::add);
                if (settler.isEmpty()) {
                    byRoute.computeIfAbsent(route, any -> new ArrayList<>()).add(site);
                    open = true;
                }
            }
            settlers.forEach(
                    rule -> remarks.printf("%s floods, and is left to the file's rule \"%s\".%n", site.place(), rule));
            taken += open ? 1 : 0;
        }
        List<ConfigEdit.Entry> added = new ArrayList<>();
        for (Map.Entry<String, List<SiteRows>> route : byRoute.entrySet()) {
            added.addAll(file.addRules(
                    route.getKey(),
                    route.getValue().stream().map(OldSuggestedRules::rule).toList()));
            added.addAll(file.addMutes(
                    route.getKey(),
                    route.getValue().stream().flatMap(OldSuggestedRules::mute).toList()));
        }
        return added.stream().distinct().toList();
    }

    /** A notice such as the site sends, to try the file's rules on. */
    private static Example example(OffenderRow row, String route) throws ConfigException {
        Map<String, String> options = new HashMap<>(Map.of(
                "severity",
                row.severity(),
                "user",
                row.user(),
                "database",
                row.database(),
                "application",
                row.application(),
                "source",
                row.source().equals("server") ? "server" : "raise",
                "route",
                route,
                "message",
                row.template().replaceAll("<n>|<hex>", "1")));
        if (!row.sqlstate().isEmpty()) {
            options.put("sqlstate", row.sqlstate());
        }
        if (!row.function().isEmpty()) {
            options.put("function", row.site());
        }
        return Examples.fromOptions(options);
    }

    /** The comment leaves the template out, since what has not varied yet can still be data. */
    private static ConfigEdit.Entry rule(SiteRows site) {
        long bytes = site.sum(OffenderRow::bytes);
        return new ConfigEdit.Entry(
                String.format(
                        Locale.ROOT,
                        "%s sent %s (%s), of which %s reached clients.%nProjected: %.1f GB a month, costing %.2f.",
                        site.place(),
                        Figures.counted(site.sum(OffenderRow::notices), "notice"),
                        Figures.bytes(bytes),
                        Figures.bytes(bytes - site.sum(OffenderRow::suppressedBytes)),
                        site.realSum(OffenderRow::projectedMonthlyGb),
                        site.realSum(OffenderRow::projectedMonthlyCost)),
                site.largest().suggestedRule());
    }

    private static Stream<ConfigEdit.Entry> mute(SiteRows site) {
        // The server sends INFO at any level, and warnings are worth a log line.
        boolean mutable =
                List.of("debug", "log", "notice").contains(site.largest().severity());
        if (!mutable || !LINKS.containsAll(site.values(OffenderRow::application))) {
            return Stream.empty();
        }
        String match = "application = " + list(site.values(OffenderRow::application));
        // A caller's log does not say whose sessions its links are.
        if (!site.largest().user().isEmpty()) {
            match += ", user = %s, database = %s"
                    .formatted(list(site.values(OffenderRow::user)), list(site.values(OffenderRow::database)));
        }
        return Stream.of(new ConfigEdit.Entry(
                "Only links hear " + site.place() + ". The server makes them no notices at all, so none are counted.",
                "{ name = \"hush-links-%08x\", match { %s }, level = warning }".formatted(match.hashCode(), match)));
    }

    private static String list(List<String> values) {
        return values.stream().map(Printable::quoted).collect(joining(", ", "[", "]"));
    }
}
