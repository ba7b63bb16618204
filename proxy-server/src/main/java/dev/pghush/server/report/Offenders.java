package dev.pghush.server.report;

import dev.pghush.rules.Mode;
import dev.pghush.rules.syntax.Words;
import java.time.Duration;
import java.util.List;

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
    /** A limit that leaves nothing out. */
    public static final int ALL = Integer.MAX_VALUE;

    /** The largest offenders of a fleet that have each word of a search. */
    public static Offenders of(Fleet fleet, String search, int limit) {
        return of(fleet, Search.largest(search, limit));
    }

    /** The offenders of a fleet that a search finds. */
    public static Offenders of(Fleet fleet, Search search) {
        List<Replica> replicas = fleet.replicas();
        Traffic traffic = fleet.traffic();
        double costPerGb = fleet.costPerGb();
        List<Tally> all = fleet.tallies();
        Suggestions suggestions = new Suggestions(all);
        List<Tally> found = search.find(all, suggestions);
        return new Offenders(
                replicas.stream().allMatch(each -> each.mode().equals("observe")) ? "observe" : "enforce",
                replicas.stream().anyMatch(Replica::attribution),
                replicas.stream().mapToLong(Replica::uptimeMillis).max().orElse(0) / 1000,
                traffic.allUpstreamBytes(),
                traffic.noticeBytes(),
                costPerGb,
                found.size(),
                replicas,
                fleet.missing(),
                MuteEstimate.of(replicas),
                found.stream()
                        .skip(search.offset())
                        .limit(search.limit())
                        .map(each -> OffenderRow.of(each, suggestions, traffic.allUpstreamBytes(), costPerGb))
                        .toList());
    }

    /** All offenders of something that is no running proxy, such as a log. */
    public static Offenders of(
            List<Tally> tallies, Mode mode, Duration span, long upstreamBytes, long noticeBytes, double costPerGb) {
        Suggestions suggestions = new Suggestions(tallies);
        return new Offenders(
                Words.of(mode),
                true,
                span.toSeconds(),
                upstreamBytes,
                noticeBytes,
                costPerGb,
                tallies.size(),
                List.of(),
                List.of(),
                List.of(),
                tallies.stream()
                        .map(each -> OffenderRow.of(each, suggestions, upstreamBytes, costPerGb))
                        .toList());
    }
}
