package dev.pghush.server.run;

import static java.util.Objects.requireNonNullElse;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.pghush.core.count.Books;
import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.core.transport.ProxySettings;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.RuleEngine;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.admin.Access;
import dev.pghush.server.admin.AdminServer;
import dev.pghush.server.admin.Report;
import dev.pghush.server.admin.Routes;
import dev.pghush.server.config.ConfigException;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.Settings;
import dev.pghush.server.metrics.Metrics;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The whole program, put together and running. */
public final class Pghush implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pghush.class);

    /** Descriptors for what is opened later: event loops, libraries, watched files and name lookups. */
    private static final int SPARE_DESCRIPTORS = 32;

    private final Reloader reloader;
    private final ProxyServer proxy;
    private final AdminServer admin;
    private volatile boolean ready = true;

    /**
     * Reads the configuration and starts to serve.
     *
     * @throws IOException with a sentence if an address cannot be had
     */
    public Pghush(ConfigSource source) throws ConfigException, IOException {
        Books books = new Books();
        // Most of the time to start goes into loading classes, which two cores do faster than one.
        CompletableFuture<Metrics> loading = CompletableFuture.supplyAsync(() -> new Metrics(books, version()));
        reloader = new Reloader(source);
        Settings settings = reloader.settings();
        Memory memory = Memory.ofThisProcess();
        int threads = settings.network().threads();
        int loops = threads > 0 ? threads : memory.loops(Runtime.getRuntime().availableProcessors());
        Tail tail = new Tail();
        Attribution attribution = new Attribution(
                settings.skipFunctions(), books, settings.limits().labelSets(), loops);
        RuleEngine engine = new RuleEngine(
                settings.rules(),
                settings.limits().keys(),
                books,
                settings.attribution() ? List.of(attribution, tail) : List.of(tail));
        Transport transport = transport(settings.network().transport());
        Budget budget = new Budget(memory.buffers(settings.limits().memory()));
        ProxySettings proxySettings = proxySettings(settings, transport, loops);
        Metrics metrics = loading.join();
        try {
            proxy = new ProxyServer(proxySettings, engine, books, metrics::connected, budget);
        } catch (IOException e) {
            throw new IOException(e.getMessage() + "; choose another address with --listen or listen.address", e);
        }
        gauges(metrics, budget);
        Routes routes = new Routes(
                metrics,
                new Report(proxy, books, attribution, reloader::settings),
                tail,
                new Access(
                        settings.admin().address(),
                        () -> reloader.secrets().token(),
                        Cidr.anyOf(settings.listen().loadBalancers())),
                () -> ready,
                proxy::ping);
        reloader.start(engine::load, metrics::reloaded);
        try {
            admin = new AdminServer(routes, transport);
        } catch (IOException e) {
            reloader.close();
            proxy.close();
            throw new IOException(e.getMessage() + "; choose another address with --admin or admin.address", e);
        }
        Announcement.addresses(settings, proxy, admin.address());
        Announcement.memory(settings, memory, budget, loops, proxy.sessionLimit());
        Announcement.rules(settings);
    }

    /** The version of the program. */
    public static String version() {
        return requireNonNullElse(Pghush.class.getPackage().getImplementationVersion(), "development");
    }

    /** Where clients connect. */
    public Address address() {
        return proxy.address();
    }

    /** Where the admin routes are. */
    public Address.Tcp adminAddress() {
        return admin.address();
    }

    /** Reads the files again. */
    public void reload() {
        reloader.reload();
    }

    /** Fails the readiness probe, waits for that to be noticed, and then lets the sessions finish. */
    public void drain() throws InterruptedException {
        Settings.Shutdown shutdown = reloader.settings().shutdown();
        ready = false;
        LOG.info(
                "Shutting down with {} open. Transactions have {} s to finish.",
                Figures.counted(proxy.sessions(), "session"),
                shutdown.delay().plus(shutdown.drainTimeout()).toMillis() / 1000.0);
        Thread.sleep(shutdown.delay().toMillis());
        int cut = proxy.drain(shutdown.drainTimeout());
        if (cut > 0) {
            LOG.warn("Closed {} still at work at shutdown.drain-timeout.", Figures.counted(cut, "session"));
        }
    }

    @Override
    public void close() {
        reloader.close();
        proxy.close();
        admin.close();
    }

    private ProxySettings proxySettings(Settings settings, Transport transport, int loops) {
        Settings.Limits limits = settings.limits();
        return new ProxySettings(
                settings.listen().address(),
                () -> reloader.secrets().listener(),
                Cidr.anyOf(settings.listen().loadBalancers()),
                settings.passwordlessClients(),
                settings.upstream().address(),
                () -> reloader.secrets().upstream(),
                settings.upstream().connectTimeout(),
                limits.handshakeTimeout(),
                limits.connections(),
                freeDescriptors() - AdminServer.MAX_SOCKETS - SPARE_DESCRIPTORS,
                limits.noticeInspect(),
                limits.labelSets(),
                transport,
                loops);
    }

    private void gauges(Metrics metrics, Budget budget) {
        metrics.gauge("pghush.buffered.bytes", "Bytes that are kept for sessions", budget::used);
        metrics.gauge("pghush.buffered.limit.bytes", "How many bytes may be kept for sessions", budget::limit);
        metrics.gauge("pghush.sessions.active", "Open sessions", proxy::sessions);
        metrics.gauge("pghush.sessions.limit", "How many sessions there may be", proxy::sessionLimit);
        expiry(
                metrics,
                "listen",
                secrets -> Optional.ofNullable(secrets.listener()).map(ListenerTls::certificate));
        expiry(
                metrics,
                "upstream",
                secrets -> Optional.ofNullable(secrets.upstream()).map(UpstreamTls::certificate));
    }

    @SuppressWarnings("JavaUtilDate") // That is what a certificate gives.
    private void expiry(Metrics metrics, String side, Function<Secrets, Optional<X509Certificate>> certificate) {
        if (certificate.apply(reloader.secrets()).isPresent()) {
            metrics.gauge(
                    "pghush.certificate.expiry.timestamp.seconds",
                    "When the proxy's certificate expires",
                    () -> certificate
                                    .apply(reloader.secrets())
                                    .orElseThrow()
                                    .getNotAfter()
                                    .getTime()
                            / 1000,
                    "side",
                    side);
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

    private static long freeDescriptors() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount() - unix.getOpenFileDescriptorCount()
                : Integer.MAX_VALUE;
    }
}
