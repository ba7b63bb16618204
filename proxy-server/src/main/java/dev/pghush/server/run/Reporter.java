package dev.pghush.server.run;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.session.SessionStatus;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.internal.transport.ProxyRuntime;
import dev.pghush.core.internal.transport.UpstreamHealth;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.tally.SiteDetails;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.admin.LocalReplica;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.InForce;
import dev.pghush.server.report.Rates;
import dev.pghush.server.report.Replica;
import dev.pghush.server.report.Session;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.Snapshot.Part;
import dev.pghush.server.report.SnapshotRequest;
import dev.pghush.server.report.Traffic;
import dev.pghush.server.report.TrafficSnapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.ToLongFunction;

/** Takes this process's snapshots. */
final class Reporter implements LocalReplica {
    /** A session with the start of its statement, as read and as shown. */
    private static final int SESSION_BYTES = 1024;

    private static final int MAX_SESSIONS = 1000;
    private static final int MAX_MATCH = 300;

    private final String id =
            new Random().ints(16, 'a', 'z' + 1).mapToObj(Character::toString).collect(joining());
    private final Moment started = Moment.now();
    private final Reloader reloader;
    private final ProxyRuntime runtime;
    private final Routes routes;
    private final SiteTallies sites;
    final FloodLog floods;

    private volatile String name = host();
    private volatile boolean ready = true;

    // The last minutes' rates, and the reading that their latest step ends with.
    private volatile Rates rates = Rates.NONE;
    private Traffic sampled = Traffic.NONE;
    private long sampledAt = started.nanos();

    Reporter(Reloader reloader, ProxyRuntime runtime, Routes routes, SiteTallies sites) {
        this.reloader = reloader;
        this.runtime = runtime;
        this.routes = routes;
        this.sites = sites;
        floods = new FloodLog(sites.floods(), () -> name, started.nanos());
    }

    /** All sites and statements of this process. */
    Fleet fleet() {
        return Fleet.of(snapshot(SnapshotRequest.of(Part.OFFENDERS, Part.STATEMENTS), Runnable::run)
                .join());
    }

    void answersAt(Address.Tcp admin) {
        name = (admin.local() || !admin.equals(Addresses.reachable(admin))
                        ? new Address.Tcp(host(), admin.port())
                        : admin)
                .toString();
    }

    /** Adds a step to the rates. Only one thread may call it. */
    void sample() {
        Traffic traffic = routes.traffic();
        long now = Moment.now().nanos();
        rates = rates.then(sampled, traffic, now - sampledAt);
        sampled = traffic;
        sampledAt = now;
    }

    void shuttingDown() {
        ready = false;
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public List<Address.Tcp> peers() {
        return reloader.state().settings().peers().stream()
                .map(Addresses::reachable)
                .toList();
    }

    @Override
    public boolean ready() {
        return ready;
    }

    @Override
    public CompletableFuture<Void> ping() {
        return runtime.ping();
    }

    @Override
    public CompletableFuture<Snapshot> snapshot(SnapshotRequest request, Executor executor) {
        CompletableFuture<List<SessionStatus>> sessions = request.parts().contains(Part.SESSIONS)
                ? runtime.noisiestSessions(HeapShares.fit(HeapShares.REPLIES, SESSION_BYTES, MAX_SESSIONS))
                        .orTimeout(STUCK_SECONDS, SECONDS)
                : CompletableFuture.completedFuture(List.of());
        CompletableFuture<TrafficReport> traffic = request.parts().contains(Part.STATEMENTS)
                ? runtime.traffic().orTimeout(STUCK_SECONDS, SECONDS)
                : CompletableFuture.completedFuture(TrafficReport.NONE);
        return sessions.thenCombineAsync(traffic, (open, counted) -> snapshot(request, open, counted), executor);
    }

    private Snapshot snapshot(SnapshotRequest request, List<SessionStatus> sessions, TrafficReport traffic) {
        Set<Part> parts = request.parts();
        Moment now = Moment.now();
        Duration uptime = Duration.ofNanos(now.nanos() - started.nanos());
        Reloader.State state = reloader.state();
        // The tallies are read before the totals, so that no site seems larger than the whole.
        Ranking<SiteRow> ranking =
                parts.contains(Part.OFFENDERS) ? sites.ranking(now, uptime) : new Ranking<SiteRow>(List.of(), 0);
        boolean detailed = parts.contains(Part.CONFIGURATION);
        if (detailed) {
            // Only a reader gets the server asked, and learns the answer from a later snapshot.
            routes.all().forEach(route -> runtime.checkUpstream(route.name));
        }
        List<InForce.Route> inForce =
                routes.all().stream().map(route -> route(route, detailed)).toList();
        Replica replica = new Replica(
                id,
                name,
                Pghush.version(),
                started.instantOf(started.nanos()).toString(),
                uptime.toMillis(),
                inForce.stream().allMatch(route -> route.mode().equals("observe")) ? "observe" : "enforce",
                reloader.startup().attribution(),
                reloader.startup().traffic(),
                state.settings().costPerGb(),
                !ready,
                runtime.sessions(),
                runtime.sessionLimit(),
                inForce.stream().map(InForce.Route::traffic).reduce(routes.ofEndedRoutes(), Traffic::plus),
                Mutes.samples(routes.all()),
                Mutes.checks(routes.all()));
        return new Snapshot(
                replica,
                detailed
                        ? new InForce(inForce, state.pending(), state.problems(), !reloader.hasFile())
                        : InForce.UNASKED,
                ranking.rows(),
                ranking.unlistedBytes(),
                sessions.stream().map(each -> Session.of(each, now, name)).toList(),
                parts.contains(Part.FLOODS) ? floods.latest(now) : List.of(),
                request.sites().stream().map(site -> details(site, now)).toList(),
                TrafficSnapshot.of(traffic),
                detailed ? rates : Rates.NONE);
    }

    private SiteDetails details(String siteId, Moment now) {
        return sites.details(
                siteId,
                route -> routes.all().stream()
                        .filter(each -> each.name.equals(route))
                        .findFirst()
                        .map(each -> each.engine),
                now,
                name);
    }

    private InForce.Route route(ServedRoute route, boolean withRules) {
        Map<Series, Count> totals = route.books.totals();
        RuleSet set = route.engine.rules();
        Optional<RouteSettings> settings = route.settings();
        UpstreamHealth health = runtime.upstreamHealth(route.name);
        return new InForce.Route(
                route.name,
                runtime.address(route.name).map(Address::toString).orElse(""),
                settings.map(each -> each.upstream().address().toString()).orElse(""),
                health.failure(),
                health.failed(),
                health.recovered(),
                Words.of(set.mode()),
                settings.map(RouteSettings::modeSetBy).orElse(""),
                settings.map(RouteSettings::rulesSetBy).orElse(""),
                settings.filter(reloader.state().settings()::hasOwnRules).isPresent(),
                runtime.sessions(route.name),
                Traffic.of(totals),
                set.rules().size(),
                withRules ? rules(set, totals, route.unreachable()) : List.of(),
                withRules
                        ? set.mutes().stream()
                                .map(mute -> new InForce.Mute(
                                        mute.name(),
                                        Announcement.sessionsOf(mute),
                                        mute.level().label()))
                                .toList()
                        : List.of());
    }

    private static List<InForce.Rule> rules(RuleSet set, Map<Series, Count> totals, Map<String, String> unreachable) {
        Map<String, Long> matched = byRule(totals, Measure.RULE_MATCHES, Count::events);
        Map<String, Long> suppressed = byRule(totals, Measure.SUPPRESSED, Count::bytes);
        Map<String, Long> suppressible = byRule(totals, Measure.SUPPRESSIBLE, Count::bytes);
        return set.rules().stream()
                .map(rule -> new InForce.Rule(
                        rule.name(),
                        shortened(rule.match().toString()),
                        rule.action().toString(),
                        Words.of(rule.mode()),
                        matched.getOrDefault(rule.name(), 0L),
                        suppressed.getOrDefault(rule.name(), 0L),
                        suppressible.getOrDefault(rule.name(), 0L),
                        unreachable.getOrDefault(rule.name(), "")))
                .toList();
    }

    private static String shortened(String match) {
        return match.length() > MAX_MATCH ? match.substring(0, MAX_MATCH) + " [...]" : match;
    }

    private static Map<String, Long> byRule(Map<Series, Count> totals, Measure measure, ToLongFunction<Count> value) {
        Map<String, Long> sums = new HashMap<>();
        totals.forEach((series, count) -> {
            if (series.measure() == measure) {
                sums.merge(series.label("rule"), value.applyAsLong(count), Long::sum);
            }
        });
        return sums;
    }

    /** The machine's name. Java's own way to it asks DNS, which can hold up the start. */
    private static String host() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        } catch (IOException notLinux) {
            return System.getenv().getOrDefault("HOSTNAME", "localhost");
        }
    }
}
