package dev.pghush.server.cli;

import dev.pghush.server.report.Breakdown;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Replica;
import dev.pghush.server.report.Search;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.StatementSearch;
import dev.pghush.server.report.Statements;
import java.io.IOException;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "traffic", description = "Show where the database's bytes go: live in a terminal, once in a pipe.")
final class TrafficCommand extends AdminCommand {
    private static final int PIPE_WIDTH = 110;

    @Option(
            names = "--by",
            paramLabel = "WHAT",
            converter = Listing.class,
            description = "List by statement, column or application (default: statement).")
    TrafficDocument.By by = TrafficDocument.By.STATEMENT;

    @Option(names = "--once", description = "Print the report once.")
    boolean once;

    @Option(names = "--json", description = "Print JSON once.")
    boolean json;

    @Option(names = "--limit", paramLabel = "N", description = "How many rows (default: ${DEFAULT-VALUE}).")
    int limit = 10;

    @Override
    public Integer call() throws IOException, InterruptedException {
        checkLimit(limit, Search.MAX_LIMIT);
        if (!json && !once && Terminal.present()) {
            live(terminal -> terminal.redraw(
                    TrafficDocument.of(breakdown(), by, limit).text(terminal.columns()),
                    "Ctrl-C quits. --once prints all of it."));
            return 0;
        }
        Breakdown all = breakdown();
        if (json) {
            err().print(leftOut(all.unseen()));
            out().println(Json.text(Statements.of(all, StatementSearch.largest(limit))));
        } else {
            out().print(TrafficDocument.of(all, by, limit).text(PIPE_WIDTH));
        }
        return all.unseen().isEmpty() ? 0 : 1;
    }

    private Breakdown breakdown() throws IOException {
        Fleet fleet = fleet(Snapshot.Part.STATEMENTS, Snapshot.Part.OFFENDERS);
        if (fleet.replicas().stream().noneMatch(Replica::countsStatements)) {
            throw new IOException(
                    "the proxy counts no statements; it needs pghush 0.3.0 or later, and a start with traffic.enabled = true");
        }
        return new Breakdown(fleet);
    }

    static final class Listing implements CommandLine.ITypeConverter<TrafficDocument.By> {
        @Override
        public TrafficDocument.By convert(String word) {
            return Stream.of(TrafficDocument.By.values())
                    .filter(each -> each.toString().equals(word))
                    .findFirst()
                    .orElseThrow(
                            () -> new CommandLine.TypeConversionException("it is statement, column or application"));
        }
    }
}
