package dev.pghush.server.report;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toMap;

import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.rules.internal.flood.Flood;
import dev.pghush.rules.internal.tally.SiteRow;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The snapshots of some replicas, each once, and the replicas that gave none. Every answer of the API and of the commands
 * is a pure function of this.
 */
public record Fleet(List<Snapshot> snapshots, List<Missing> missing) {
    /** No replica. */
    public static final Fleet NONE = new Fleet(List.of(), List.of());

    /** The answer of {@code /api/sessions}. {@code total} counts those that are left out too. */
    public record Sessions(int total, List<Replica> replicas, List<Missing> missing, List<Session> sessions) {}

    /** The answer of {@code /api/floods}. */
    public record Floods(List<Replica> replicas, List<Missing> missing, List<Flood> floods) {}

    /** The answer of {@code /api/overview}. */
    public record Overview(
            Traffic traffic,
            Map<String, List<Long>> rates,
            int rateStepSeconds,
            List<MuteEstimate> muteEstimates,
            List<Member> replicas,
            List<Missing> missing) {}

    /** A replica and what it applies. */
    public record Member(Replica replica, InForce inForce) {}

    /** One replica. */
    public static Fleet of(Snapshot snapshot) {
        return new Fleet(List.of(snapshot), List.of());
    }

    /** Both together. Of a replica that is in both, the later snapshot counts. */
    public Fleet plus(Fleet other) {
        Map<String, Snapshot> byId = Stream.concat(snapshots.stream(), other.snapshots.stream())
                .collect(toMap(
                        each -> each.replica().id(),
                        each -> each,
                        (one, two) ->
                                two.replica().uptimeMillis() > one.replica().uptimeMillis() ? two : one));
        Map<String, Missing> byAddress = Stream.concat(missing.stream(), other.missing.stream())
                .collect(toMap(Missing::address, each -> each, (one, two) -> one, TreeMap::new));
        return new Fleet(
                byId.values().stream()
                        .sorted(comparing((Snapshot each) -> each.replica().name())
                                .thenComparing(each -> each.replica().id()))
                        .toList(),
                List.copyOf(byAddress.values()));
    }

    /** The fleet with only what is asked of each snapshot, and with the first so many rows of each. */
    public Fleet only(SnapshotRequest request, int rows) {
        return new Fleet(
                snapshots.stream().map(each -> each.only(request, rows)).toList(), missing);
    }

    /** Those that answered. */
    public List<Replica> replicas() {
        return snapshots.stream().map(Snapshot::replica).toList();
    }

    /** The bytes of all of them. */
    public Traffic traffic() {
        return replicas().stream().map(Replica::traffic).reduce(Traffic.NONE, Traffic::plus);
    }

    /** The rows of all of them added up. */
    public Ranking<SiteRow> ranking() {
        return Ranking.merge(snapshots.stream().map(Snapshot::ranking).toList());
    }

    /** At most so many sessions, the noisiest first. */
    public Sessions sessions(int limit) {
        return new Sessions(
                replicas().stream().mapToInt(Replica::sessionsOpen).sum(),
                replicas(),
                missing,
                snapshots.stream()
                        .flatMap(each -> each.sessions().stream())
                        .sorted(Session.NOISIEST_FIRST)
                        .limit(limit)
                        .toList());
    }

    /** The running, the largest and the latest floods, the newest first. */
    public Floods floods() {
        return new Floods(
                replicas(),
                missing,
                Flood.worthKeeping(snapshots.stream().flatMap(each -> each.floods().stream()), Flood.LATEST));
    }

    /** The traffic, and what each replica applies. */
    public Overview overview() {
        return new Overview(
                traffic(),
                snapshots.stream()
                        .map(Snapshot::rates)
                        .reduce(Rates.NONE, Rates::plus)
                        .byKind(),
                Rates.STEP_SECONDS,
                MuteEstimate.of(replicas()),
                snapshots.stream()
                        .map(each -> new Member(each.replica(), each.inForce()))
                        .toList(),
                missing);
    }
}
