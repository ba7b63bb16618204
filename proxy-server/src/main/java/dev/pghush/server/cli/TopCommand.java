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
        if (json) {
            out().println(Printable.of(offenders(limit).strip()));
        } else if (once || !Terminal.present()) {
            Json report = Json.parse(offenders(limit));
            out().print(sources(report)
                    + (report.objects("offenders").isEmpty() ? "" : "\n" + projection(report) + "\n"));
        } else {
            while (!out().checkError()) {
                Json report = Json.parse(offenders(limit));
                String footer = projection(report) + "\nCtrl-C quits. `pghush suggest` prints rules for these.";
                out().print(Terminal.measure().redraw(sources(report), footer));
                out().flush();
                Thread.sleep(1000);
            }
        }
        return 0;
    }

    private static String sources(Json report) {
        List<Json> offenders = report.objects("offenders");
        if (offenders.isEmpty()) {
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
        for (Json offender : offenders) {
            table.row(
                    offender.place(),
                    offender.text("notices"),
                    Figures.bytes(offender.whole("bytes")),
                    percent(offender.whole("bytes"), report.whole("upstream_bytes")),
                    percent(
                            offender.whole(observing ? "suppressible_bytes" : "suppressed_bytes"),
                            offender.whole("bytes")),
                    Figures.bytes(offender.whole("recent_bytes_per_second")) + "/s",
                    String.format(Locale.ROOT, "%.1f", offender.real("projected_monthly_gb")),
                    String.format(Locale.ROOT, "%.2f", offender.real("projected_monthly_cost")));
            String caller = offender.text("caller");
            table.remark(offender.text("severity").toUpperCase(Locale.ROOT) + ": " + offender.text("template"));
            table.remark(offender.session() + (caller.isEmpty() ? "" : ", called by " + caller));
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
