package dev.pghush.server.run;

import static java.util.stream.Collectors.toSet;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.Figures;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.core.internal.Defaults;
import dev.pghush.core.internal.count.SharedBooks;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.traffic.LargestStatements;
import dev.pghush.core.internal.transport.ProxyRuntime;
import dev.pghush.core.internal.transport.Route;
import dev.pghush.core.session.CloseReason;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.engine.Engines;
import dev.pghush.server.admin.AdminClient;
import dev.pghush.server.admin.AdminServer;
import dev.pghush.server.admin.Metrics;
import dev.pghush.server.admin.RouteFigures;
import dev.pghush.server.admin.Tails;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.report.Traffic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The routes of the process: it adds, changes and removes them as the settings say. */
final class Routes {
    private static final Logger LOG = LoggerFactory.getLogger(Routes.class);

    private final ProxyRuntime runtime;
    private final Metrics metrics;
    private final Function<Books, List<Watcher>> watchers;
    private final long descriptors = Defaults.descriptors() - AdminServer.MAX_SOCKETS;
    private final ByteQuota series = new ByteQuota(HeapShares.SERIES);

    private final Engines engines;

    /** Those in force in the file's order, and then those that were removed and still have sessions. */
    private volatile List<ServedRoute> all = List.of();

    private volatile Traffic ofEndedRoutes = Traffic.NONE;
    private long removedBytes;

    /** {@code watchers} gives those of a route with these books. */
    Routes(
            ProxyRuntime runtime,
            Metrics metrics,
            LargestStatements statements,
            Engines engines,
            Function<Books, List<Watcher>> watchers) {
        this.runtime = runtime;
        this.metrics = metrics;
        this.watchers = watchers;
        this.engines = engines;
        metrics.show(() -> {
            Map<String, Map<Series, Count>> largest = statements.series();
            return all.stream()
                    .map(route -> new RouteFigures(
                            route.label(),
                            route.books,
                            largest.getOrDefault(route.name, Map.of()),
                            runtime.sessions(route.name),
                            route.expiries(),
                            Mutes.avoidedBytes(route),
                            Mutes.problems(route)))
                    .toList();
        });
    }

    List<ServedRoute> all() {
        return all;
    }

    /** The bytes of all routes that there have been. */
    synchronized Traffic traffic() {
        return all.stream().map(route -> Traffic.of(route.books.totals())).reduce(ofEndedRoutes, Traffic::plus);
    }

    /** The bytes of the routes that are no more. */
    Traffic ofEndedRoutes() {
        return ofEndedRoutes;
    }

    /**
     * Puts settings in force.
     *
     * @throws IOException with a sentence, if an address cannot be had; nothing has changed then
     * @throws ConfigException if there is no memory to keep the removed routes beside the new ones
     */
    synchronized void apply(LiveSettings settings, Secrets secrets) throws IOException, ConfigException {
        checkMemory(settings);
        List<ServedRoute> next = new ArrayList<>();
        List<ServedRoute> moved = new ArrayList<>();
        List<Route.Settings> prepared = new ArrayList<>();
        for (RouteSettings wanted : settings.routes()) {
            ServedRoute route = all.stream()
                    .filter(each -> each.name.equals(wanted.name()))
                    .findFirst()
                    .orElseGet(() -> create(wanted));
            next.add(route);
            prepared.add(route.prepare(wanted, secrets, settings.handshakeTimeout(), metrics));
            if (route.moves(wanted)) {
                moved.add(route);
            }
        }
        boolean starting = all.isEmpty();
        if (starting) {
            limit(settings);
        }
        try {
            runtime.serve(prepared);
        } catch (IOException e) {
            next.stream().filter(route -> !all.contains(route)).forEach(ServedRoute::release);
            throw e;
        }
        limit(settings);
        for (int i = 0; i < next.size(); i++) {
            next.get(i).commit(settings.routes().get(i), prepared.get(i), settings.routed());
        }
        List<ServedRoute> removed =
                all.stream().filter(route -> !next.contains(route)).toList();
        all = Stream.concat(next.stream(), removed.stream()).toList();
        metrics.timeConnects(next.stream().map(ServedRoute::label).collect(toSet()));
        if (!starting) {
            moved.forEach(this::announce);
        }
        removed.stream().filter(route -> route.settings().isPresent()).forEach(route -> {
            LOG.info(
                    "The route {} is removed. It takes no new session, and has {} open.",
                    route.name,
                    Figures.counted(runtime.sessions(route.name), "session"));
            route.remove();
        });
        weighRemoved();
        tidy();
    }

    /** Logs where a route listens, and where it leads. */
    void announce(ServedRoute route) {
        route.settings()
                .ifPresent(settings -> Announcement.route(
                        settings,
                        !route.label().isEmpty(),
                        runtime.address(route.name).orElseThrow()));
    }

    /** Lets go of the removed routes whose sessions have ended. */
    synchronized void tidy() {
        runtime.tidy();
        List<ServedRoute> ended = all.stream()
                .filter(route -> route.settings().isEmpty() && !runtime.serves(route.name))
                .toList();
        for (ServedRoute route : ended) {
            all = all.stream().filter(other -> !other.equals(route)).toList();
            ofEndedRoutes = ofEndedRoutes.plus(Traffic.of(route.books.totals()));
            route.release();
        }
        if (!ended.isEmpty()) {
            weighRemoved();
        }
        runtime.chargeRemovedRoutes(removedBytes);
    }

    /** A removed route lives on with its rules for as long as it has a session, so renamings could fill the heap. */
    private void checkMemory(LiveSettings settings) throws ConfigException {
        List<ServedRoute> kept = all.stream()
                .filter(route -> settings.route(route.name).isEmpty() && runtime.sessions(route.name) > 0)
                .toList();
        long needed = weight(kept);
        long room = runtime.roomForRemovedRoutes();
        // A reload that removes nothing more is always taken, so that rules can change and certificates be renewed.
        if (needed > room && needed > removedBytes) {
            throw new ConfigException(
                    List.of(
                            Figures.counted(kept.size(), "removed route") + " with open sessions would keep "
                                    + Figures.bytes(needed) + " of the heap, and this process has "
                                    + Figures.bytes(room)
                                    + " for that; reload when those sessions have ended, keep the routes' names, or give the process more memory"));
        }
    }

    private void weighRemoved() {
        removedBytes =
                weight(all.stream().filter(route -> route.settings().isEmpty()).toList());
    }

    private long weight(List<ServedRoute> routes) {
        return RouteWeight.of(routes.stream().map(route -> route.engine.rules()).toList(), runtime.loops());
    }

    private void limit(LiveSettings settings) {
        int forPeers = settings.peers().isEmpty() ? 0 : AdminClient.MAX_CALLS + Tails.MAX_STREAMS;
        runtime.limit(settings.connections(), descriptors - settings.routes().size() - forPeers);
    }

    private ServedRoute create(RouteSettings route) {
        Books books = SharedBooks.open(series);
        // These exist from the start, so that an alert on them has something to read.
        Stream.of(CloseReason.values())
                .forEach(reason -> books.ledger().count(Measure.SESSIONS_CLOSED, reason.label()));
        books.ledger().count(Measure.UPSTREAM_FAILURES);
        books.ledger().count(Measure.CANCELS);
        return new ServedRoute(route.name(), books, engines.start(route.rules(), books, watchers.apply(books)));
    }
}
