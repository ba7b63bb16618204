package dev.pghush.core.internal.transport;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.session.LoopContext;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Socket;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One version of a route: the upstream that its clients are led to, and the policy for the notices between them. A
 * change makes a new version for new connections. This one lives on until its own connections have ended.
 */
public final class Route {
    /**
     * What a route is made from. The TLS suppliers are asked for each new connection, and give null for no TLS.
     *
     * @param loadBalancers the peers that start each connection with a PROXY header
     * @param passwordless the clients that may be let in without a challenge
     * @param connectNanos is told, on an event loop, how long each connection to the upstream took
     */
    public record Settings(
            String name,
            Address listen,
            Supplier<@Nullable ListenerTls> listenerTls,
            Predicate<InetAddress> loadBalancers,
            Predicate<InetAddress> passwordless,
            Address upstream,
            Supplier<@Nullable UpstreamTls> upstreamTls,
            Duration connectTimeout,
            Duration handshakeTimeout,
            NoticePolicy policy,
            Books books,
            LongConsumer connectNanos,
            Access access) {}

    /**
     * The finer points of how a route gets to its upstream, and for whom.
     *
     * @param hostAddress where to connect without looking the name up, as with libpq's hostaddr
     * @param anyEncryption whether the leg may be as the server likes it, with TLS or without
     * @param otherUsers the clients that are served although they do not run as this process's user
     */
    public record Access(@Nullable InetAddress hostAddress, boolean anyEncryption, Predicate<InetAddress> otherUsers) {
        /** By the upstream's name, with exactly the TLS that is set, and for everyone. */
        public static final Access USUAL = new Access(null, false, client -> true);
    }

    private final Settings settings;
    private final Upstream upstream;
    private final Admission admission;
    private final Supplier<List<Route>> everyRoute;
    private final List<RouteContext> contexts = new ArrayList<>();

    /** Those that are open, or accepted and on their way to a loop. */
    final AtomicInteger connections = new AtomicInteger();

    final AtomicInteger sessions = new AtomicInteger();

    private volatile boolean removed;
    private int nextContext;

    /** {@code everyRoute} gives all versions of all routes that have connections or may get them. */
    Route(Settings settings, Admission admission, Supplier<List<Route>> everyRoute) {
        this.settings = settings;
        upstream = new Upstream(settings);
        this.admission = admission;
        this.everyRoute = everyRoute;
    }

    /** Lets a loop serve this route. It must be called on that loop's thread, and before any connection comes. */
    RouteContext join(IoLoop loop, Workspace workspace, LabelSets labelSets, int inspectBytes) {
        Ledger ledger = settings.books().ledger();
        LoopContext shared =
                new LoopContext(workspace, settings.name(), settings.policy(), ledger, labelSets, inspectBytes);
        RouteContext context =
                new RouteContext(this, loop, admission, upstream, ledger, shared, ConcurrentHashMap.newKeySet());
        contexts.add(context);
        return context;
    }

    Settings settings() {
        return settings;
    }

    Upstream upstream() {
        return upstream;
    }

    /** Takes an accepted socket to the next loop. */
    void serve(Socket socket) {
        RouteContext context = contexts.get(nextContext);
        nextContext = (nextContext + 1) % contexts.size();
        connections.incrementAndGet();
        context.loop().executor().execute(() -> ClientConnection.begin(context, socket));
    }

    /** Refuses new sessions from now on. Cancel requests still pass. */
    void remove() {
        removed = true;
    }

    boolean removed() {
        return removed;
    }

    /** What a session weighs, whose client has TLS or not. */
    Weight sessionWeight(boolean encrypted) {
        return Weight.SESSION
                .plus(encrypted ? Weight.TLS : Weight.NONE)
                .plus(settings.upstreamTls().get() != null ? Weight.TLS : Weight.NONE)
                .plus(new Weight(settings.policy().sessionBytes(), 0));
    }

    /** How many sessions there may be, if the further ones are like this route's usual one. */
    int sessionLimit() {
        ListenerTls tls = settings.listenerTls().get();
        return admission.limit(sessionWeight(tls != null && tls.required()));
    }

    /** Passes on a client's cancel request. If its session is in this process, it goes to that session's server alone. */
    Future<Void> cancel(IoLoop loop, StartupPacket.Cancel request) {
        for (Route other : everyRoute.get()) {
            Optional<SocketAddress> server = other.relays()
                    .flatMap(relay -> relay.serverFor(request).stream())
                    .findFirst();
            if (server.isPresent()) {
                // The server may no longer take the certificates that an older version has.
                return (upstream.sameServer(other.upstream) ? upstream : other.upstream)
                        .cancel(loop, server.get(), request);
            }
        }
        return upstream.cancelHereAndBefore(loop, request);
    }

    /** Its sessions. Any thread may list them. */
    Stream<Relay> relays() {
        return contexts.stream().flatMap(RouteContext::relays);
    }

    /** Those of its sessions that a loop serves. */
    Stream<Relay> relays(IoLoop loop) {
        return contexts.stream().filter(context -> context.loop().equals(loop)).flatMap(RouteContext::relays);
    }

    /** Runs an action on each connection, soon, and on that connection's loop. */
    void forEachConnection(Consumer<ClientConnection> action) {
        for (RouteContext context : contexts) {
            context.loop()
                    .executor()
                    .execute(() -> List.copyOf(context.connections()).forEach(action));
        }
    }
}
