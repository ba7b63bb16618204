package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Search;
import dev.pghush.server.report.Session;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.Traffic;
import java.io.IOException;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "sessions", description = "Show the open sessions, the noisiest first.")
final class SessionsCommand extends AdminCommand {

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Option(names = "--limit", paramLabel = "N", description = "How many sessions (default: ${DEFAULT-VALUE}).")
    int limit = Search.MAX_LIMIT;

    @Override
    public Integer call() throws IOException {
        checkLimit(limit, Search.MAX_LIMIT);
        Fleet fleet = fleet(Snapshot.Part.SESSIONS);
        Fleet.Sessions open = fleet.sessions(limit);
        if (json) {
            err().print(leftOut(open.missing()));
            out().println(Json.text(open));
        } else {
            int more = open.total() - open.sessions().size();
            out().print(leftOut(open.missing())
                    + (open.sessions().isEmpty() ? "No session is open.\n" : table(open))
                    + (more > 0 ? "... and " + Figures.counted(more, "quieter session") + "\n" : "")
                    + total(fleet.traffic()));
        }
        return 0;
    }

    private static String total(Traffic traffic) {
        long all = traffic.allUpstreamBytes();
        return all == 0
                ? ""
                : "\nAll sessions so far were sent %s, and %s of it was notices.\n%s"
                        .formatted(
                                Figures.bytes(all),
                                TopTable.percent(traffic.noticeBytes(), all),
                                TopTable.pointer(all, traffic.noticeBytes()));
    }

    private static String table(Fleet.Sessions open) {
        Table table = new Table(
                "rllllrrrrl",
                "PID",
                "CLIENT",
                "ROUTE",
                "SESSION",
                "STATE",
                "NOTICES",
                "BYTES",
                "CUT",
                "NOW",
                "LOUDEST SITE");
        for (Session session : open.sessions()) {
            table.row(Stream.of(
                            session.pid() == 0 ? "-" : String.valueOf(session.pid()),
                            session.client(),
                            session.route(),
                            who(session.user(), session.database(), session.application()),
                            session.state(),
                            String.valueOf(session.notices()),
                            Figures.bytes(session.bytes()),
                            TopTable.percent(session.suppressedBytes(), session.bytes()),
                            Figures.bytes(session.recentBytesPerSecond()) + "/s",
                            session.site().isEmpty() ? "-" : session.site())
                    .map(Printable::of)
                    .toArray(String[]::new));
            // A replica of 0.2.0 does not tell a session's total.
            String remark = Stream.of(
                            session.upstreamBytes() == 0 ? "" : Figures.bytes(session.upstreamBytes()) + " in all",
                            open.replicas().size() > 1 ? "via " + session.replica() : "",
                            session.statement())
                    .filter(part -> !part.isEmpty())
                    .collect(joining(": "));
            if (!remark.isEmpty()) {
                table.remark(Printable.of(remark));
            }
        }
        return table.toString();
    }
}
