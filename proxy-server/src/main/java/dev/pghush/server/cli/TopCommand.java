package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.server.log.Printable;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "top", description = "Show the biggest sources of notices: live in a terminal, once in a pipe.")
final class TopCommand extends AdminCommand {
    @Option(names = "--once", description = "Print the table once.")
    boolean once;

    @Option(names = "--json", description = "Print JSON once.")
    boolean json;

    @Option(names = "--limit", paramLabel = "N", description = "How many sources (default: ${DEFAULT-VALUE}).")
    int limit = 15;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (limit < 1 || limit > Site.ALL_ROWS) {
            throw wrongUsage("--limit is a whole number from 1 to " + Site.ALL_ROWS);
        }
        if (json) {
            out().println(Printable.of(offenders(limit).strip()));
        } else if (once || !Terminal.present()) {
            Json report = Json.parse(offenders(Site.ALL_ROWS));
            out().print(sources(report)
                    + (report.objects("offenders").isEmpty() ? "" : "\n" + projection(report) + "\n"));
        } else {
            while (!out().checkError()) {
                Json report = Json.parse(offenders(Site.ALL_ROWS));
                String footer = projection(report) + "\nCtrl-C quits. `pghush suggest` prints rules for these.";
                out().print(Terminal.measure().redraw(sources(report), footer));
                out().flush();
                Thread.sleep(1000);
            }
        }
        return 0;
    }

    private String sources(Json report) {
        List<Site> sites = Site.of(report).stream().limit(limit).toList();
        if (sites.isEmpty()) {
            return report.text("attribution").equals("true")
                    ? "No notices yet. Try, through the proxy: DO $$ BEGIN RAISE NOTICE 'hello'; END $$;\n"
                    : "Attribution is off. Set attribution.enabled = true and restart.\n";
        }
        boolean observing = report.text("mode").equals("observe");
        Table table = new Table(
                "lrrrrrrr",
                "FUNCTION",
                "NOTICES",
                "BYTES",
                "SHARE",
                observing ? "WOULD CUT" : "CUT",
                "NOW",
                "GB/MONTH*",
                "COST*");
        for (Site site : sites) {
            table.row(
                    site.place(),
                    String.valueOf(site.whole("notices")),
                    Figures.bytes(site.whole("bytes")),
                    percent(site.whole("bytes"), report.whole("upstream_bytes")),
                    percent(site.whole(observing ? "suppressible_bytes" : "suppressed_bytes"), site.whole("bytes")),
                    Figures.bytes(site.whole("recent_bytes_per_second")) + "/s",
                    String.format(Locale.ROOT, "%.1f", site.real("projected_monthly_gb")),
                    String.format(Locale.ROOT, "%.2f", site.real("projected_monthly_cost")));
            Json largest = site.largest();
            String caller = largest.text("caller");
            int others = site.rows().size() - 1;
            table.remark(largest.text("severity").toUpperCase(Locale.ROOT) + ": " + largest.text("template"));
            table.remark(largest.session()
                    + (others == 0 ? "" : " and " + Figures.counted(others, "other"))
                    + (caller.isEmpty() ? "" : ", called by " + caller));
            if (largest.text("function").isEmpty() && !largest.text("statement").isEmpty()) {
                table.remark("in: " + largest.text("statement"));
            }
        }
        return "Notices are %s of what the database sent in %d s: %s of %s.\n\n%s"
                .formatted(
                        percent(report.whole("notice_bytes"), report.whole("upstream_bytes")),
                        report.whole("uptime_seconds"),
                        Figures.bytes(report.whole("notice_bytes")),
                        Figures.bytes(report.whole("upstream_bytes")),
                        table);
    }

    private static String projection(Json report) {
        return "* Projected from the time so far, at " + report.text("cost_per_gb") + " a GB.";
    }

    private static String percent(long part, long whole) {
        return String.format(Locale.ROOT, "%.1f%%", 100.0 * part / Math.max(1, whole));
    }
}
