package dev.pghush.core.transport;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Defaults;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.internal.transport.ProxyRuntime;
import dev.pghush.core.internal.transport.Route;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.tls.UpstreamTls;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A running proxy with one route: one listener, one upstream, and a policy for the notices between them. */
public final class ProxyServer implements AutoCloseable {
    private final ProxyRuntime runtime;

    /**
     * Starts to listen. What it buffers, and how many sessions it takes, follow the memory of the process.
     *
     * @param connectNanos is told, on an event loop, how long each connection to the upstream took
     * @throws IOException with a sentence that says why the address cannot be had
     */
    public ProxyServer(ProxySettings settings, NoticePolicy policy, Books books, LongConsumer connectNanos)
            throws IOException {
        runtime = new ProxyRuntime(
                settings.transport(),
                settings.threads(),
                new Budget(Memory.ofThisProcess().buffers(0)),
                settings.inspectBytes(),
                settings.labelSets(),
                false);
        runtime.limit(settings.connections(), settings.descriptors());
        try {
            runtime.serve(List.of(new Route.Settings(
                    SessionIdentity.DEFAULT_ROUTE,
                    settings.listen(),
                    settings.listenerTls(),
                    settings.loadBalancers(),
                    settings.passwordless(),
                    settings.upstream(),
                    settings.upstreamTls(),
                    settings.connectTimeout(),
                    settings.handshakeTimeout(),
                    policy,
                    books,
                    connectNanos,
                    Route.Access.USUAL)));
        } catch (IOException e) {
            runtime.close();
            throw e;
        }
    }

    /** Begins a proxy in front of a PostgreSQL server. */
    public static Builder builder(Address upstream) {
        return new Builder(upstream);
    }

    /** Where it listens, with the port that was chosen if the settings left that open. */
    public Address address() {
        return runtime.address(SessionIdentity.DEFAULT_ROUTE).orElseThrow();
    }

    /** How many sessions are open. */
    public int sessions() {
        return runtime.sessions();
    }

    /** Whose the authenticated sessions are. */
    public List<SessionIdentity> identities() {
        return runtime.identities();
    }

    /** How many sessions there may be: the configured limit, or fewer for want of file descriptors or memory. */
    public int sessionLimit() {
        return runtime.sessionLimit();
    }

    /** Completes when every event loop has run a task, which a stuck one never does. */
    public CompletableFuture<Void> ping() {
        return runtime.ping();
    }

    /**
     * Refuses new sessions and closes each open one as soon as it is outside a transaction. At the timeout, running
     * statements are cancelled, and their answers are awaited for a few seconds more. Cancel requests still pass.
     *
     * @return how many sessions had to be cut
     */
    public int drain(Duration timeout) throws InterruptedException {
        runtime.refuse();
        return runtime.drain(timeout, false);
    }

    /** Closes every socket at once. */
    @Override
    public void close() {
        runtime.close();
    }

    /** The settings of a proxy that is yet to start. Each has the default of the program's setting that it names. */
    public static final class Builder {
        private final Address upstream;
        private Address listen = new Address.Tcp("127.0.0.1", Defaults.LISTEN_PORT);
        private @Nullable ListenerTls listenerTls;
        private @Nullable TlsMode upstreamMode;
        private @Nullable Path upstreamCa;
        private @Nullable KeyFiles upstreamKeys;
        private @Nullable Predicate<InetAddress> passwordless;
        private int connections = Defaults.CONNECTIONS;
        private Books books = new Books();

        private Builder(Address upstream) {
            this.upstream = upstream;
        }

        /** Sets {@code listen.address}. Port 0 takes a free one, which {@link ProxyServer#address} then gives. */
        public Builder listen(Address address) {
            listen = address;
            return this;
        }

        /** Sets {@code listen.tls}. */
        public Builder listenerTls(ListenerTls tls) {
            listenerTls = tls;
            return this;
        }

        /** Sets {@code upstream.tls}, with the arguments of {@link UpstreamTls#load}. */
        public Builder upstreamTls(TlsMode mode, @Nullable Path ca, @Nullable KeyFiles keys) {
            upstreamMode = mode;
            upstreamCa = ca;
            upstreamKeys = keys;
            return this;
        }

        /** Sets {@code auth.passwordless-clients}. By default that is everyone on a loopback listener, and else nobody. */
        public Builder passwordless(Predicate<InetAddress> clients) {
            passwordless = clients;
            return this;
        }

        /** Sets {@code limits.connections}. */
        public Builder connections(int most) {
            if (most < 1) {
                throw new IllegalArgumentException("connections is " + most + ", and must be 1 or more");
            }
            connections = most;
            return this;
        }

        /** Counts in these books, for the caller to read. Give a rule engine the same ones. */
        public Builder books(Books counters) {
            books = counters;
            return this;
        }

        /**
         * Starts to listen.
         *
         * @throws IOException with a sentence that says why the address or a file cannot be had
         */
        public ProxyServer start(NoticePolicy policy) throws IOException {
            boolean local = listen.local();
            ListenerTls toClients = listenerTls;
            UpstreamTls toServer = UpstreamTls.load(
                    upstreamMode == null || upstream instanceof Address.Unix
                            ? Defaults.upstreamTls(upstream.local(), toClients != null)
                            : upstreamMode,
                    upstreamCa,
                    upstreamKeys);
            ProxySettings settings = new ProxySettings(
                    listen,
                    () -> toClients,
                    peer -> false,
                    passwordless != null ? passwordless : client -> local,
                    upstream,
                    () -> toServer,
                    Defaults.CONNECT_TIMEOUT,
                    Defaults.HANDSHAKE_TIMEOUT,
                    connections,
                    Defaults.descriptors(),
                    Defaults.NOTICE_INSPECT,
                    Defaults.LABEL_SETS,
                    Transport.best(),
                    Memory.ofThisProcess().loops(Runtime.getRuntime().availableProcessors()));
            return new ProxyServer(settings, policy, books, nanos -> {});
        }
    }
}
