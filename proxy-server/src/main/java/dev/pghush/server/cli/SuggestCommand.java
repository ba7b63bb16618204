package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.server.config.DefaultRules;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "suggest", description = "Print rules for the biggest sources, as a configuration file.")
final class SuggestCommand extends AdminCommand {
    @Option(names = "--limit", paramLabel = "N", description = "How many rules (default: ${DEFAULT-VALUE}).")
    int limit = 5;

    @Override
    public Integer call() throws IOException {
        if (limit < 1 || limit > 100) {
            throw wrongUsage("--limit is a whole number from 1 to 100");
        }
        // One rule serves every user and application that has the same source.
        List<List<Json>> sources = Json.parse(offenders(1000)).objects("offenders").stream()
                .filter(offender -> !offender.text("suggested_rule").isEmpty())
                .collect(Collectors.groupingBy(offender -> offender.text("suggested_rule")))
                .values()
                .stream()
                .sorted(Comparator.comparingDouble(groups -> -sum(groups, "bytes")))
                .limit(limit)
                .toList();
        out().println(
                        sources.isEmpty()
                                ? "# No notices so far, so there is nothing to suggest."
                                : "# Use this as your file, or copy its first rules to the top of your own list.");
        out().println("pghush {\n  rules = [");
        sources.forEach(this::print);
        out().println("    # The default rules, which a file's list would otherwise replace.");
        out().print(DefaultRules.text().indent(4));
        out().println("  ]\n}");
        return 0;
    }

    private void print(List<Json> groups) {
        Json largest = groups.get(0);
        long bytes = (long) sum(groups, "bytes");
        out().printf(
                        Locale.ROOT,
                        "    # %s: %s%n    # Would have suppressed %s (%s), of which %s reached clients.%n    # Projected: %.1f GB a month, costing %.2f.%n    %s%n%n",
                        largest.place(),
                        largest.text("template"),
                        Figures.counted((long) sum(groups, "notices"), "notice"),
                        Figures.bytes(bytes),
                        Figures.bytes(bytes - (long) sum(groups, "suppressed_bytes")),
                        sum(groups, "projected_monthly_gb"),
                        sum(groups, "projected_monthly_cost"),
                        largest.text("suggested_rule"));
    }

    private static double sum(List<Json> groups, String name) {
        return groups.stream().mapToDouble(group -> group.real(name)).sum();
    }
}
