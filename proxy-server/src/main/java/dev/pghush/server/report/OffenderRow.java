package dev.pghush.server.report;

import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.server.config.SuggestedRule;
import java.time.Instant;
import java.util.List;

/** A {@link SiteRow} as the API shows it. docs/api.md describes the members. */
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
        String suggestedRule,
        String suggestionNote) {
    static OffenderRow of(SiteRow row, SiteSum ofSite, Report report) {
        Advice advice = report.advice(ofSite);
        Site site = row.site();
        SiteRow.Counts counts = row.counts();
        return new OffenderRow(
                site.shownTemplate(),
                site.place(),
                site.id(),
                site.schema(),
                site.function(),
                site.line(),
                site.source(),
                site.sqlstate(),
                row.caller(),
                site.severity(),
                row.user(),
                row.database(),
                row.application(),
                row.routes(),
                row.statement(),
                counts.notices(),
                counts.bytes(),
                counts.suppressedBytes(),
                counts.suppressibleBytes(),
                counts.errorBytes(),
                share(counts.contextBytes(), counts.bytes()),
                share(counts.bytes(), report.upstreamBytes()),
                Math.round(counts.recentBytesPerSecond()),
                counts.recentSuppressedShare(),
                counts.recentSuppressibleShare(),
                Instant.ofEpochMilli(counts.firstSeen()).toString(),
                Instant.ofEpochMilli(counts.lastSeen()).toString(),
                counts.monthlyGb(),
                counts.monthlyGb() * report.costPerGb(),
                ofSite.floods(),
                advice.rule().map(SuggestedRule::hocon).orElse(""),
                advice.note());
    }

    private static double share(long part, long whole) {
        return Math.min(1, (double) part / Math.max(1, whole));
    }
}
