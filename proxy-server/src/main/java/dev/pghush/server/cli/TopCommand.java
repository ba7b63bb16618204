package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.server.log.Printable;
import java.io.Console;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "top", description = "Show the biggest sources of notices: live in a terminal, once in a pipe.")
final class TopCommand extends AdminCommand {
    private static final String ESC = "\u001b[";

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
        } else if (once || !terminal()) {
            out().print(screen(Json.parse(offenders(limit))));
        } else {
            while (!out().checkError()) {
                // Each frame goes home, draws without wrapping, clears what is left, and puts wrapping back.
                String frame = screen(Json.parse(offenders(limit)))
                        + "\nCtrl-C quits. `pghush suggest` prints rules for these.\n";
                out().print(ESC + "H" + ESC + "?7l" + ESC + "K" + frame.replace("\n", "\n" + ESC + "K") + ESC + "J"
                        + ESC + "?7h");
                out().flush();
                Thread.sleep(1000);
            }
        }
        return 0;
    }

    private static String screen(Json report) {
        List<Json> offenders = report.objects("offenders");
        if (offenders.isEmpty()) {
            return report.text("attribution").equals("true")
                    ? "No notices yet. Try, through the proxy: DO $$ BEGIN RAISE NOTICE 'hello'; END $$;\n"
                    : "Attribution is off. Set attribution.enabled = true and restart.\n";
        }
        boolean observing = report.text("mode").equals("observe");
        Table table = new Table(
                "lrrrrrrrlll",
                "FUNCTION",
                "NOTICES",
                "BYTES",
                "SHARE",
                observing ? "WOULD CUT" : "CUT",
                "NOW",
                "GB/MONTH*",
                "COST*",
                "SEVERITY",
                "SESSION",
                "MESSAGE");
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
                    String.format(Locale.ROOT, "%.2f", offender.real("projected_monthly_cost")),
                    offender.text("severity"),
                    offender.session(),
                    offender.text("template"));
        }
        return "Notices are %s of what the database sent in %d s (%s of %s). Mode: %s.\n\n%s\n* Projected from the time so far, at %s a GB.\n"
                .formatted(
                        percent(report.whole("notice_bytes"), report.whole("upstream_bytes")),
                        report.whole("uptime_seconds"),
                        Figures.bytes(report.whole("notice_bytes")),
                        Figures.bytes(report.whole("upstream_bytes")),
                        report.text("mode"),
                        table,
                        report.text("cost_per_gb"));
    }

    private static String percent(long part, long whole) {
        return String.format(Locale.ROOT, "%.1f%%", 100.0 * part / Math.max(1, whole));
    }

    /** From Java 22 there may be a console without a terminal, and only a method of that release tells. */
    @SuppressWarnings("SystemConsoleNull")
    private static boolean terminal() {
        Console console = System.console();
        try {
            return console != null
                    && (Boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException older) {
            return true;
        }
    }
}
