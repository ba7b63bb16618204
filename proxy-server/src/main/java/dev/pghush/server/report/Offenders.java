package dev.pghush.server.report;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import java.util.List;
import java.util.Map;

/**
 * The answer of {@code /api/offenders}.
 *
 * @param mode {@code observe} if nothing is enforced anywhere
 * @param uptimeSeconds of the replica that has counted longest
 * @param total how many offenders the search found; the list has only those within its offset and limit
 */
public record Offenders(
        String mode,
        boolean attribution,
        long uptimeSeconds,
        long upstreamBytes,
        long noticeBytes,
        double costPerGb,
        int total,
        List<Replica> replicas,
        List<Missing> missing,
        List<MuteEstimate> muteEstimates,
        List<OffenderRow> offenders) {
    /** All offenders of a report. */
    public static Offenders of(Report report) {
        return of(report, Search.largest(Integer.MAX_VALUE));
    }

    /** The offenders of a fleet that a search finds. */
    public static Offenders of(Fleet fleet, Search search) {
        return of(Report.of(fleet), search);
    }

    private static Offenders of(Report report, Search search) {
        Map<String, SiteSum> sites =
                report.sites().stream().collect(toMap(each -> each.site().id(), each -> each));
        List<SiteRow> found = search.find(report);
        return new Offenders(
                report.observing() ? "observe" : "enforce",
                report.attribution(),
                report.span().toSeconds(),
                report.upstreamBytes(),
                report.noticeBytes(),
                report.costPerGb(),
                found.size(),
                report.replicas(),
                report.missing(),
                report.muteEstimates(),
                found.stream()
                        .skip(search.offset())
                        .limit(search.limit())
                        .map(row -> OffenderRow.of(
                                row, requireNonNull(sites.get(row.site().id())), report))
                        .toList());
    }
}
