package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Replica;
import dev.pghush.server.report.Report;
import dev.pghush.server.report.Search;
import dev.pghush.server.report.Snapshot;
import java.io.IOException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "top", description = "Show the sites that send the most notices: live in a terminal, once in a pipe.")
final class TopCommand extends AdminCommand {

    @Option(names = "--once", description = "Print the table once.")
    boolean once;

    @Option(names = "--json", description = "Print JSON once.")
    boolean json;

    @Option(names = "--limit", paramLabel = "N", description = "How many sites (default: ${DEFAULT-VALUE}).")
    int limit = 15;

    @Override
    public Integer call() throws IOException, InterruptedException {
        checkLimit(limit, Search.MAX_LIMIT);
        if (json) {
            Offenders report = Offenders.of(fleet(Snapshot.Part.OFFENDERS), Search.largest(limit));
            err().print(leftOut(report.missing()));
            out().println(Json.text(report));
        } else if (once || !Terminal.present()) {
            Report report = report();
            out().print(sites(report) + (report.sites().isEmpty() ? "" : "\n" + TopTable.footnotes(report) + "\n"));
        } else {
            live(terminal -> {
                Report report = report();
                String footer = TopTable.footnotes(report) + "\nCtrl-C quits. `pghush suggest` prints rules for these.";
                return terminal.redraw(sites(report), footer);
            });
        }
        return 0;
    }

    private Report report() throws IOException {
        return Report.of(fleet(Snapshot.Part.OFFENDERS));
    }

    private String sites(Report report) {
        String pointer = TopTable.pointer(report.upstreamBytes(), report.noticeBytes());
        if (report.sites().isEmpty()) {
            return (report.upstreamBytes() == 0
                            ? ""
                            : "The database sent %s in %d s.\n"
                                    .formatted(
                                            Figures.bytes(report.upstreamBytes()),
                                            report.span().toSeconds()))
                    + pointer
                    + replicas(report)
                    + mutes(report)
                    + (report.attribution()
                            ? "No notices yet. Try, through the proxy: DO $$ BEGIN RAISE NOTICE 'hello'; END $$;\n"
                            : "Attribution is off. Set attribution.enabled = true and restart.\n");
        }
        return "Notices are %s of what the database sent in %d s: %s of %s.\n%s\n%s"
                .formatted(
                        TopTable.percent(report.noticeBytes(), report.upstreamBytes()),
                        report.span().toSeconds(),
                        Figures.bytes(report.noticeBytes()),
                        Figures.bytes(report.upstreamBytes()),
                        pointer + replicas(report) + mutes(report),
                        TopTable.of(report, limit));
    }

    private static String mutes(Report report) {
        Stream<String> problems = report.replicas().stream()
                .flatMap(replica -> replica.muteChecks().problems().stream())
                .distinct()
                .map(each -> "Mute \"%s\"%s %s"
                        .formatted(
                                each.mute(),
                                each.route().equals(SessionIdentity.DEFAULT_ROUTE) ? "" : " on route " + each.route(),
                                each.text()));
        Stream<String> estimates = report.muteEstimates().stream()
                .map(each -> "Mute \"%s\" avoided about %s more: an estimate from %s, %s.%s"
                        .formatted(
                                each.mute(),
                                Figures.bytes(each.avoidedBytes()),
                                Figures.counted(each.sampledSessions(), "sampled session"),
                                each.tooSmall()
                                        ? "which is too small a sample to tell its error"
                                        : "give or take " + Figures.bytes(each.errorBytes()),
                                each.unchecked()
                                        ? " It is unproven: a replica of 0.2.0 cannot tell whether a mute holds."
                                        : ""));
        return Stream.concat(problems, estimates)
                .map(line -> Printable.of(line) + "\n")
                .collect(joining());
    }

    /** A replica that has restarted has forgotten what came before, so the youngest one's age is worth knowing. */
    private static String replicas(Report report) {
        long youngest = report.replicas().stream()
                        .mapToLong(Replica::uptimeMillis)
                        .min()
                        .orElse(0)
                / 1000;
        return (report.replicas().size() > 1
                        ? "%d replicas answered. The youngest has counted for %d s.\n"
                                .formatted(report.replicas().size(), youngest)
                        : "")
                + leftOut(report.missing());
    }
}
