package dev.pghush.server.run;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Figures;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.internal.traffic.LargestStatements;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.internal.transport.ProxyRuntime;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.engine.Engines;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.admin.Access;
import dev.pghush.server.admin.AdminServer;
import dev.pghush.server.admin.Metrics;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.StartupSettings;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Rates;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The whole program, put together and running. */
public final class Pghush implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pghush.class);
    private static final int CHORE_MILLIS = 500;

    // The most statements in the table of one event loop.
    private static final int STATEMENTS = 1024;
    private static final int GATE_STATEMENTS = 32 * 1024;
    private static final int GATE_APPLICATIONS = 8;

    private final Reloader reloader;
    private final ProxyRuntime runtime;
    private final Routes routes;
    private final Reporter reporter;
    private final AdminServer admin;

    /** One thread for what is done now and then: reloads, the flood log, the rates, and letting go of removed routes. */
    private final ScheduledExecutorService chores =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("pghush-chores", true));

    /** What the proxy runs for. */
    public enum Purpose {
        SERVICE,
        /** One command's run, of which no statement may be forgotten. Its tests may each have an application name of their own. */
        GATE
    }

    /** Starts a service. */
    public Pghush(ConfigSource source, Watcher... more) throws ConfigException, IOException {
        this(source, Purpose.SERVICE, more);
    }

    /**
     * Reads the configuration and starts to serve.
     *
     * @param more watchers for the notices of every route, beside the usual ones
     * @throws IOException with a sentence if an address cannot be had
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The chores end with their thread.
    public Pghush(ConfigSource source, Purpose purpose, Watcher... more) throws ConfigException, IOException {
        // Most of the time to start goes into loading classes, which two cores do faster than one.
        CompletableFuture<Metrics> loading = CompletableFuture.supplyAsync(() -> new Metrics(version()));
        reloader = new Reloader(source);
        StartupSettings startup = reloader.startup();
        for (RouteSettings route : reloader.state().settings().routes()) {
            // A gate has made this check already.
            if (purpose == Purpose.SERVICE && route.upstream().replacesBinding()) {
                ServerCheck.of(route.upstream()).require(route.upstream());
            }
        }
        Memory memory = Memory.ofThisProcess();
        int loops = startup.loops();
        Transport transport = transport(startup.transport());
        Budget budget = new Budget(memory.buffers(startup.memory()));
        runtime = new ProxyRuntime(
                transport, loops, budget, startup.noticeInspect(), startup.labelSets(), startup.reusePort());
        LargestStatements largest = new LargestStatements();
        if (startup.traffic()) {
            LabelSets applications = new LabelSets(GATE_APPLICATIONS);
            runtime.countTraffic(
                    () -> largest.watch(
                            purpose == Purpose.GATE
                                    ? new TrafficTable(
                                            HeapShares.GATE_TRAFFIC / loops,
                                            GATE_STATEMENTS,
                                            name -> applications.admit(name, ""))
                                    : new TrafficTable(HeapShares.TRAFFIC / loops, STATEMENTS, name -> true)),
                    startup.labelSets());
        }
        Tail tail = new Tail(startup.skipFunctions());
        SiteTallies sites = new SiteTallies(startup.skipFunctions(), startup.labelSets(), loops);
        Metrics metrics = loading.join();
        metrics.gauge("pghush.buffered.bytes", "Bytes that are kept for sessions", budget::used);
        metrics.gauge("pghush.buffered.limit.bytes", "How many bytes may be kept for sessions", budget::limit);
        metrics.gauge("pghush.sessions.limit", "How many sessions there may be", runtime::sessionLimit);
        metrics.counter(
                "pghush.log.lines.dropped", "Lines that the log's reader was too slow for", Logging::droppedLines);
        routes = new Routes(runtime, metrics, largest, new Engines(startup.keys(), startup.skipFunctions()), books -> {
            List<Watcher> usual = startup.attribution() ? List.of(sites.watcher(books), tail) : List.of(tail);
            return Stream.concat(usual.stream(), Stream.of(more)).toList();
        });
        reporter = new Reporter(reloader, runtime, routes, sites);
        String cure =
                reloader.state().settings().routed() ? "that route's listen.address" : "--listen or listen.address";
        try {
            reloader.start(routes::apply, metrics::reloaded);
            cure = "--admin or admin.address";
            admin = new AdminServer(reporter, metrics, tail, access(), transport, startup.reusePort());
        } catch (IOException e) {
            runtime.close();
            throw new IOException(e.getMessage() + "; choose another address with " + cure, e);
        }
        reporter.answersAt(admin.address());
        routes.all().forEach(routes::announce);
        LOG.info("The page and the metrics are at http://{}/", admin.address());
        Announcement.memory(startup, reloader.state().settings(), memory, budget, loops, runtime.sessionLimit());
        reloader.announceRules();
        chores.scheduleWithFixedDelay(this::doChores, CHORE_MILLIS, CHORE_MILLIS, MILLISECONDS);
        chores.scheduleWithFixedDelay(reporter::sample, Rates.STEP_SECONDS, Rates.STEP_SECONDS, SECONDS);
    }

    /** The version of the program. */
    public static String version() {
        return requireNonNullElse(Pghush.class.getPackage().getImplementationVersion(), "development");
    }

    /** Where the clients of the first route connect. */
    public Address address() {
        return address(routes.all().get(0).name);
    }

    /** Where the clients of a route connect. */
    public Address address(String route) {
        return runtime.address(route).orElseThrow();
    }

    /** Where the admin routes are. */
    public Address.Tcp adminAddress() {
        return admin.address();
    }

    /** All sites and statements of this process. */
    public Fleet fleet() {
        return reporter.fleet();
    }

    /** Where the bytes of this process have gone. */
    public TrafficReport traffic() {
        return runtime.traffic().join();
    }

    /** Reads the files again. */
    public void reload() {
        reloader.reload();
    }

    /** Fails the readiness probe, waits for that to be noticed, and then lets the sessions finish. */
    public void drain() throws InterruptedException {
        LiveSettings.Shutdown shutdown = reloader.state().settings().shutdown();
        boolean keepIdle = shutdown.waitFor() == LiveSettings.WaitFor.SESSIONS;
        reporter.shuttingDown();
        LOG.info(
                "Shutting down with {} open. {} have {} s to finish.",
                Figures.counted(runtime.sessions(), "session"),
                keepIdle ? "Sessions" : "Transactions",
                shutdown.delay().plus(shutdown.drainTimeout()).toMillis() / 1000.0);
        Thread.sleep(shutdown.delay().toMillis());
        if (reloader.startup().reusePort()) {
            handOver();
        } else {
            runtime.refuse();
        }
        int cut = runtime.drain(shutdown.drainTimeout(), keepIdle);
        if (cut > 0) {
            LOG.warn(
                    "Closed {} still {} at shutdown.drain-timeout.",
                    Figures.counted(cut, "session"),
                    keepIdle ? "open" : "at work");
        }
    }

    @Override
    public void close() {
        chores.shutdownNow();
        runtime.close();
        reporter.floods.sweep(Moment.now(), true);
        admin.close();
    }

    private void handOver() throws InterruptedException {
        // A reload would take the ports again, and the file is the successor's now.
        reloader.stop();
        try {
            // Scrapes must not alternate between two processes, so the admin port goes too.
            Address.Tcp aside = admin.stepAside();
            reporter.answersAt(aside);
            LOG.info("Leaving the ports to the next process. This one's sessions: pghush sessions --admin {}", aside);
        } catch (IOException e) {
            LOG.warn("Leaving the ports to the next process. This one has no admin port now: {}", e.getMessage());
        }
        runtime.handOver();
        LOG.info("This process has left the ports, with {} open.", Figures.counted(runtime.sessions(), "session"));
    }

    private Access access() {
        return new Access(
                reloader.startup().admin(),
                () -> reloader.state().secrets().token(),
                () -> reloader.state().settings().trustLoopback(),
                peer -> reloader.state().settings().routes().stream()
                        .anyMatch(route ->
                                Cidr.anyOf(route.listen().loadBalancers()).test(peer)));
    }

    private void doChores() {
        try {
            reporter.floods.sweep(Moment.now(), false);
            reloader.poll();
            routes.tidy();
        } catch (RuntimeException e) {
            LOG.error("A periodic task failed. It is tried again.", e);
        }
    }

    private static Transport transport(@Nullable Transport wanted) {
        if (wanted != null && wanted.available()) {
            return wanted;
        } else if (wanted != null) {
            LOG.info(
                    "The transport {} is not available here, so {} is used.",
                    Words.of(wanted),
                    Words.of(Transport.best()));
        }
        return Transport.best();
    }
}
