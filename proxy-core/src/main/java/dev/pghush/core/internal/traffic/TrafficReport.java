package dev.pghush.core.internal.traffic;

import dev.pghush.core.internal.tally.Ranking;
import java.util.List;

/** Where the servers' bytes went, on one event loop, in one process or in several. */
public record TrafficReport(
        Totals totals, Ranking<StatementRow> statements, Ranking<NamedRow> startups, Ranking<NamedRow> channels) {
    /** No bytes. */
    public static final TrafficReport NONE = merge(List.of());

    /**
     * The last four add up to the first.
     *
     * @param statementBytes of the statements that are listed
     * @param unlistedBytes of statements that a table has let go, or that could not be followed
     */
    public record Totals(
            long bytes, long statementBytes, long startupBytes, long betweenStatementsBytes, long unlistedBytes) {
        Totals plus(Totals more) {
            return new Totals(
                    bytes + more.bytes,
                    statementBytes + more.statementBytes,
                    startupBytes + more.startupBytes,
                    betweenStatementsBytes + more.betweenStatementsBytes,
                    unlistedBytes + more.unlistedBytes);
        }
    }

    /** So many bytes, of which nothing more is known. */
    public static TrafficReport unlisted(long bytes) {
        return new TrafficReport(new Totals(bytes, 0, 0, 0, bytes), NONE.statements, NONE.startups, NONE.channels);
    }

    /** All of them together. */
    public static TrafficReport merge(List<TrafficReport> parts) {
        return new TrafficReport(
                parts.stream().map(TrafficReport::totals).reduce(new Totals(0, 0, 0, 0, 0), Totals::plus),
                Ranking.merge(parts.stream().map(TrafficReport::statements).toList()),
                Ranking.merge(parts.stream().map(TrafficReport::startups).toList()),
                Ranking.merge(parts.stream().map(TrafficReport::channels).toList()));
    }

    /** Only the largest so many rows of each kind. The other statements then count as unlisted. */
    public TrafficReport first(int count) {
        long leftOut = statements.rows().stream()
                .skip(count)
                .mapToLong(StatementRow::bytes)
                .sum();
        return new TrafficReport(
                totals.plus(new Totals(0, -leftOut, 0, 0, leftOut)),
                statements.first(count),
                startups.first(count),
                channels.first(count));
    }
}
