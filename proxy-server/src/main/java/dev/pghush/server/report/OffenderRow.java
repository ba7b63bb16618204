package dev.pghush.server.report;

import java.time.Instant;
import java.util.List;

/** What one site has sent the sessions of one user, database and application. docs/metrics.md describes the members. */
public record OffenderRow(
        String template,
        String site,
        String siteId,
        String schema,
        String function,
        int line,
        String source,
        String sqlstate,
        String caller,
        String severity,
        String user,
        String database,
        String application,
        List<String> routes,
        String statement,
        long notices,
        long bytes,
        long suppressedBytes,
        long suppressibleBytes,
        long errorBytes,
        double contextShare,
        double trafficShare,
        long recentBytesPerSecond,
        double recentSuppressedShare,
        double recentSuppressibleShare,
        String firstSeen,
        String lastSeen,
        double projectedMonthlyGb,
        double projectedMonthlyCost,
        boolean flood,
        String suggestedRule) {
    static OffenderRow of(Tally tally, Suggestions suggestions, long upstreamBytes, double costPerGb) {
        Site site = tally.site();
        Tally.Counts counts = tally.counts();
        return new OffenderRow(
                site.shownTemplate(),
                site.place(),
                site.id(),
                site.schema(),
                site.function(),
                site.line(),
                site.source(),
                site.sqlstate(),
                tally.caller(),
                site.severity(),
                tally.user(),
                tally.database(),
                tally.application(),
                tally.routes(),
                tally.statement(),
                counts.notices(),
                counts.bytes(),
                counts.suppressedBytes(),
                counts.suppressibleBytes(),
                counts.errorBytes(),
                share(counts.contextBytes(), counts.bytes()),
                share(counts.bytes(), upstreamBytes),
                Math.round(counts.recentBytesPerSecond()),
                counts.recentSuppressedShare(),
                counts.recentSuppressibleShare(),
                Instant.ofEpochMilli(counts.firstSeen()).toString(),
                Instant.ofEpochMilli(counts.lastSeen()).toString(),
                counts.monthlyGb(),
                counts.monthlyGb() * costPerGb,
                suggestions.flood(site),
                suggestions.rule(site));
    }

    private static double share(long part, long whole) {
        return Math.min(1, (double) part / Math.max(1, whole));
    }
}
