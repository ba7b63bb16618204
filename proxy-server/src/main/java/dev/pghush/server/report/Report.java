package dev.pghush.server.report;

import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Who sent the notices, in a fleet or in a log. The API and the commands all answer from this.
 *
 * @param sites the largest first
 * @param unlistedBytes the most that a row can have sent which the tables have forgotten
 * @param span the longest time for which a replica has counted, or the time that the log covers
 * @param upstreamBytes all that the servers sent
 * @param replicas none for a log
 */
public record Report(
        List<SiteSum> sites,
        long unlistedBytes,
        Duration span,
        long upstreamBytes,
        long noticeBytes,
        double costPerGb,
        List<Replica> replicas,
        List<Missing> missing) {
    /** The report of some replicas. */
    public static Report of(Fleet fleet) {
        Ranking<SiteRow> ranking = fleet.ranking();
        List<Replica> replicas = fleet.replicas();
        Traffic traffic = fleet.traffic();
        return new Report(
                SiteSum.of(ranking),
                ranking.unlistedBytes(),
                Duration.ofMillis(
                        replicas.stream().mapToLong(Replica::uptimeMillis).max().orElse(0)),
                traffic.allUpstreamBytes(),
                traffic.noticeBytes(),
                replicas.stream().mapToDouble(Replica::costPerGb).max().orElse(0),
                replicas,
                fleet.missing());
    }

    /** The report of a log. A log shows no other traffic, so the notices stand for all that the server sent. */
    public static Report ofLog(Ranking<SiteRow> ranking, Duration span, long noticeBytes, double costPerGb) {
        return new Report(
                SiteSum.of(ranking),
                ranking.unlistedBytes(),
                span,
                noticeBytes,
                noticeBytes,
                costPerGb,
                List.of(),
                List.of());
    }

    /** Whether nothing is enforced anywhere. */
    public boolean observing() {
        return replicas.stream().allMatch(each -> each.mode().equals("observe"));
    }

    /** Whether sites are counted at all. */
    public boolean attribution() {
        return fromLog() || replicas.stream().anyMatch(Replica::attribution);
    }

    /** What the sampled mutes have avoided. */
    public List<MuteEstimate> muteEstimates() {
        return MuteEstimate.of(replicas);
    }

    /** The sites that should be cut, the largest first. */
    public List<SiteSum> worthCutting() {
        return sites.stream()
                .filter(site -> Advice.worthCutting(site, upstreamBytes))
                .toList();
    }

    /** What to do about a site. */
    public Advice advice(SiteSum site) {
        Advice advice = whyNoRules().map(Advice::none).orElseGet(() -> Advice.of(site, fromLog()));
        return site.sum().routes().stream().anyMatch(this::remote) ? advice.farFromServer(site) : advice;
    }

    /** Why no site can get a rule, if that is so. 0.2.0 does not know {@code match.site}, and has other ids for DO blocks. */
    public Optional<String> whyNoRules() {
        return replicas.stream()
                .filter(replica -> replica.version().startsWith("0.2."))
                .findFirst()
                .map(old ->
                        "The replica %s runs %s, which would refuse a file with this version's rules. Upgrade it first."
                                .formatted(old.name(), old.version()));
    }

    /** Whether a route's upstream is on another machine than its proxy. */
    public boolean remote(String route) {
        return muteChecks().anyMatch(checks -> checks.remoteRoutes().contains(route));
    }

    /** Whether a pooler seems to answer a route's logins. */
    public boolean pooled(String route) {
        return muteChecks().anyMatch(checks -> checks.pooledRoutes().contains(route));
    }

    /** Whether a route's upstream has refused or ignored a mute. */
    public boolean mutesFail(String route) {
        return muteChecks()
                .flatMap(checks -> checks.problems().stream())
                .anyMatch(problem ->
                        problem.route().equals(route) && problem.kind().matches("refused|ignored"));
    }

    private Stream<MuteChecks> muteChecks() {
        return replicas.stream().map(Replica::muteChecks);
    }

    private boolean fromLog() {
        return replicas.isEmpty();
    }
}
