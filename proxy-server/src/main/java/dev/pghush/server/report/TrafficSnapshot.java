package dev.pghush.server.report;

import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import java.util.List;

/**
 * A {@link TrafficReport} as replicas exchange it. The JSON reader cannot tell the type of a generic record's rows, so the
 * rankings lie flat here.
 *
 * @param unlistedBytes the most that a statement which is not listed can have
 */
public record TrafficSnapshot(
        TrafficReport.Totals totals,
        List<StatementRow> statements,
        long unlistedBytes,
        List<NamedRow> startups,
        List<NamedRow> channels) {
    /** No bytes. */
    public static final TrafficSnapshot NONE = of(TrafficReport.NONE);

    /** That of a report. */
    public static TrafficSnapshot of(TrafficReport report) {
        return new TrafficSnapshot(
                report.totals(),
                report.statements().rows(),
                report.statements().unlistedBytes(),
                report.startups().rows(),
                report.channels().rows());
    }

    TrafficReport report() {
        return new TrafficReport(
                totals,
                new Ranking<>(statements, unlistedBytes),
                new Ranking<>(startups, 0),
                new Ranking<>(channels, 0));
    }
}
