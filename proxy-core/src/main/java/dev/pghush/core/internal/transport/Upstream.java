package dev.pghush.core.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;

import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.PromiseCombiner;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A route's PostgreSQL server: its addresses, the way to each, and what the log says of its health. Each future
 * completes on the loop that asked, and cancelling it closes what it has opened.
 */
final class Upstream {
    private static final Logger LOG = LoggerFactory.getLogger(Upstream.class);

    private static final ThreadFactory RESOLVER_THREADS = new DefaultThreadFactory("pghush-resolver", true);

    // Another replica may have a session on a server that the route has left, and its cancel request may come here.
    private static final long FORMER_NANOS = HOURS.toNanos(1);
    private static final int MAX_FORMER = 3;

    private static final long CHECK_PAUSE_NANOS = MILLISECONDS.toNanos(500);

    private final Route.Settings settings;

    /** The system's resolver blocks, so each upstream has a thread for it, which ends when it is idle. */
    private final Executor resolver =
            new ThreadPoolExecutor(0, 1, 10, SECONDS, new LinkedBlockingQueue<>(), RESOLVER_THREADS);

    private final AtomicReference<UpstreamHealth> health = new AtomicReference<>(UpstreamHealth.FLAWLESS);

    /** The start-up of the latest session that the server ended or did not take, unless it has taken one since. */
    private volatile @Nullable StartupMessage doubt;

    private final AtomicBoolean checking = new AtomicBoolean();

    /** The servers that the route has lately left, each with the time when it did. */
    private volatile Map<Upstream, Long> former = Map.of();

    /** Why the latest connection that should have had TLS has none, or empty. */
    private final AtomicReference<String> whyInClear = new AtomicReference<>("");

    /** Only the resolver's thread uses it. */
    private @Nullable UpstreamTls uncheckedTls;

    Upstream(Route.Settings settings) {
        this.settings = settings;
    }

    Route.Settings settings() {
        return settings;
    }

    /** Takes over from the upstream of the route's version before. */
    void follow(Upstream before) {
        Map<Upstream, Long> left = new HashMap<>(before.former);
        left.put(new Upstream(before.settings), System.nanoTime());
        former = left.entrySet().stream()
                .filter(each -> !sameServer(each.getKey()))
                .sorted(Map.Entry.<Upstream, Long>comparingByValue().reversed())
                .limit(MAX_FORMER)
                .collect(toMap(Map.Entry::getKey, Map.Entry::getValue));
        if (sameServer(before)) {
            health.set(before.health());
            doubt = before.doubt;
        }
    }

    boolean sameServer(Upstream other) {
        return settings.upstream().equals(other.settings.upstream());
    }

    UpstreamHealth health() {
        return requireNonNull(health.get());
    }

    /** Notes that the server has ended a session. That may be the first sign of an outage, or only pg_terminate_backend. */
    void ended(StartupMessage session) {
        doubt = session;
    }

    /**
     * If there is a doubt, asks the server whether it takes sessions, as pg_isready does: it sends a start-up packet, and
     * leaves at the first answer. A port that is open says too little, as a server keeps it while it stops or recovers.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The end of the pause cannot fail.
    void check(IoLoop loop) {
        StartupMessage startup = doubt;
        if (startup == null || !checking.compareAndSet(false, true)) {
            return;
        }
        Connector connector = new Connector(this, loop, () -> startup, () -> false, nanos -> {});
        Promise<Connector.Reached> answer =
                within(loop, settings.handshakeTimeout(), "it did not answer", "limits.handshake-timeout");
        answer.addListener(done -> {
            if (!done.isSuccess()) {
                failed(Causes.describe(done.cause()), startup);
            }
            loop.after(CHECK_PAUSE_NANOS, () -> checking.set(false));
        });
        Steps.then(
                answer,
                connector.result(),
                server -> {
                    server.leg().close();
                    answer.setSuccess(server);
                },
                answer::setFailure);
        connector.begin();
    }

    /** Looks up its addresses. */
    Future<List<SocketAddress>> resolve(IoLoop loop, Duration timeout) {
        if (!(settings.upstream() instanceof Address.Tcp tcp)) {
            return loop.executor()
                    .newSucceededFuture(
                            List.of(UnixDomainSocketAddress.of(((Address.Unix) settings.upstream()).path())));
        }
        InetAddress literal = settings.access().hostAddress() != null
                ? settings.access().hostAddress()
                : NetUtil.createInetAddressFromIpAddressString(tcp.host());
        if (literal != null) {
            return loop.executor().newSucceededFuture(List.of(new InetSocketAddress(literal, tcp.port())));
        }
        Promise<List<SocketAddress>> lookup = within(loop, timeout, "the name was not resolved");
        resolver.execute(() -> {
            try {
                if (!lookup.isDone()) {
                    lookup.trySuccess(Stream.of(InetAddress.getAllByName(tcp.host()))
                            .<SocketAddress>map(address -> new InetSocketAddress(address, tcp.port()))
                            .toList());
                }
            } catch (UnknownHostException e) {
                lookup.tryFailure(e);
            }
        });
        return lookup;
    }

    /** Connects to one address. If TLS fails, it tries for a rarer kind of key, and then in clear if TLS is optional. */
    Future<Leg> open(IoLoop loop, SocketAddress address, @Nullable UpstreamTls tls, Duration timeout) {
        Promise<Leg> result = loop.executor().newPromise();
        Steps.then(
                result,
                dial(loop, address, tls, timeout),
                leg -> {
                    if (tls != null && leg.tls() == null) {
                        fellToClear("the server has no TLS");
                    }
                    result.setSuccess(leg);
                },
                cause -> {
                    UpstreamTls next = tls == null ? null : tls.fallback();
                    if (tls == null || !(cause instanceof SSLException) || (next == null && !tls.optional())) {
                        result.setFailure(cause);
                        return;
                    }
                    if (next == null) {
                        fellToClear(Causes.describe(cause));
                    }
                    Steps.then(result, open(loop, address, next, timeout), result::setSuccess, result::setFailure);
                });
        return result;
    }

    /** Connects with TLS, on a route that usually has none. Loading that takes too long for an event loop. */
    Future<Leg> openEncrypted(IoLoop loop, SocketAddress address) {
        Promise<UpstreamTls> loaded = loop.executor().newPromise();
        resolver.execute(() -> {
            try {
                if (uncheckedTls == null) {
                    uncheckedTls = UpstreamTls.load(TlsMode.REQUIRE, null, null);
                }
                loaded.trySuccess(uncheckedTls);
            } catch (IOException e) {
                loaded.tryFailure(e);
            }
        });
        Promise<Leg> result = loop.executor().newPromise();
        Steps.then(
                result,
                loaded,
                tls -> Steps.then(
                        result,
                        open(loop, address, tls, settings.connectTimeout()),
                        result::setSuccess,
                        result::setFailure),
                result::setFailure);
        return result;
    }

    /** Sends a cancel request to every address, since any of them may have the session. */
    private Future<Void> cancelEverywhere(IoLoop loop, StartupPacket.Cancel request) {
        Promise<Void> landed = loop.executor().newPromise();
        Steps.then(
                landed,
                resolve(loop, settings.handshakeTimeout()),
                addresses -> new Cancellation(this, loop, request, landed).sendTo(addresses),
                cause -> landed.setSuccess(null));
        return landed;
    }

    /**
     * Sends a cancel request for a session of another process, which may be on a server that the route has lately left.
     * A route often leaves a server because it hangs, so those get only the connect timeout longer than this one took.
     */
    Future<Void> cancelHereAndBefore(IoLoop loop, StartupPacket.Cancel request) {
        Promise<Void> landed = loop.executor().newPromise();
        Future<Void> here = cancelEverywhere(loop, request);
        Stream<Future<Void>> before = former.entrySet().stream()
                .filter(each -> System.nanoTime() - each.getValue() < FORMER_NANOS)
                .map(each -> each.getKey().cancelEverywhere(loop, request));
        PromiseCombiner all = new PromiseCombiner(loop.executor());
        Stream.concat(Stream.of(here), before).forEach(one -> {
            all.add(one);
            landed.addListener(done -> one.cancel(false));
        });
        all.finish(landed);
        here.addListener(answered -> {
            Future<?> giveUp = loop.after(settings.connectTimeout().toNanos(), () -> landed.trySuccess(null));
            landed.addListener(done -> giveUp.cancel(false));
        });
        return landed;
    }

    /** Sends a cancel request to the address that has the session. */
    Future<Void> cancel(IoLoop loop, SocketAddress address, StartupPacket.Cancel request) {
        Promise<Void> landed = loop.executor().newPromise();
        new Cancellation(this, loop, request, landed).sendTo(List.of(address));
        return landed;
    }

    /** Notes that the server is ready for sessions. */
    void answered() {
        doubt = null;
        if (health().failing()
                && requireNonNull(health.getAndUpdate(UpstreamHealth::afterSuccess))
                        .failing()) {
            LOG.info("The upstream {} answers again.", settings.upstream());
        }
    }

    /** Notes that a start-up found no server that is ready. */
    void failed(String why, StartupMessage startup) {
        if (!requireNonNull(health.getAndUpdate(before -> before.afterFailure(why)))
                .failing()) {
            LOG.info("The upstream {} takes no sessions: {}", settings.upstream(), why);
        }
        doubt = startup;
    }

    /** Notes that a session found no working server, and returns what to tell its client. */
    Refusal unreachable(Throwable cause, StartupMessage startup) {
        failed(Causes.describe(cause), startup);
        // Only this code makes libpq try its next host, and pg_isready fail.
        return new Refusal(
                CloseReason.UPSTREAM_UNREACHABLE,
                SqlState.CANNOT_CONNECT_NOW,
                "cannot connect to the upstream server at " + settings.upstream() + ": " + Causes.describe(cause));
    }

    /** Notes that a session has TLS to the server. */
    void encrypted() {
        whyInClear.set("");
    }

    /** Logs that a connection goes on without the TLS that it asked for, unless the one before did so too and alike. */
    void fellToClear(String why) {
        if (!settings.access().anyEncryption() && !whyInClear.getAndSet(why).equals(why)) {
            LOG.warn(
                    "Connections to {} go on in clear text: {}. Set upstream.tls.mode = require to forbid that.",
                    settings.upstream(),
                    why);
        }
    }

    private Future<Leg> dial(IoLoop loop, SocketAddress address, @Nullable UpstreamTls tls, Duration timeout) {
        Promise<Leg> ready = within(loop, timeout, "it did not answer");
        new Dial(loop, settings.upstream(), tls, ready).to(address);
        return ready;
    }

    private static <T> Promise<T> within(IoLoop loop, Duration timeout, String what) {
        return within(loop, timeout, what, "upstream.connect-timeout");
    }

    /** A promise that fails by itself after a time. */
    private static <T> Promise<T> within(IoLoop loop, Duration timeout, String what, String setting) {
        Promise<T> promise = loop.executor().newPromise();
        Future<?> timer = loop.after(
                timeout.toNanos(),
                () -> promise.tryFailure(
                        new IOException(what + " within " + timeout.toMillis() + " ms (" + setting + ")")));
        return promise.addListener(done -> timer.cancel(false));
    }
}
