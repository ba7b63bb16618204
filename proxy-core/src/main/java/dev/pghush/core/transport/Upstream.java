package dev.pghush.core.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import dev.pghush.core.tls.UpstreamTls;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.PromiseCombiner;
import io.netty.util.concurrent.PromiseNotifier;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens connections to the PostgreSQL server. Each future completes on the loop that asked. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write ends in the channel's close.
final class Upstream implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Upstream.class);

    private final ProxySettings settings;
    private final LongConsumer connectNanos;
    private final AtomicBoolean down = new AtomicBoolean();

    /** The system's resolver blocks, so it has a thread of its own. */
    private final ExecutorService resolver =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("pghush-resolver", true));

    Upstream(ProxySettings settings, LongConsumer connectNanos) {
        this.settings = settings;
        this.connectNanos = connectNanos;
    }

    /** Connects to the first of the upstream's addresses that answers. */
    Future<Channel> open(EventLoop loop, @Nullable UpstreamTls tls) {
        long start = System.nanoTime();
        Promise<Channel> result = loop.newPromise();
        result.addListener(opened -> {
            if (opened.isSuccess()) {
                connectNanos.accept(System.nanoTime() - start);
                if (down.compareAndSet(true, false)) {
                    LOG.info("The upstream {} answers again.", settings.upstream());
                }
            }
        });
        resolve(loop, result, addresses -> openInTurn(loop, addresses.iterator(), tls, result));
        return result;
    }

    /** Notes that a session found no working server, and returns what to tell its client. */
    Refusal unreachable(Throwable cause) {
        down.set(true);
        return new Refusal(
                CloseReason.UPSTREAM_UNREACHABLE,
                SqlState.CONNECTION_FAILURE,
                "cannot connect to the upstream server at " + settings.upstream() + ": " + Causes.describe(cause));
    }

    /**
     * Sends a cancel request to every address, since any of them may have the session, and completes when each server
     * has closed: clients take the close to mean that the cancel has landed.
     */
    Future<Void> cancel(EventLoop loop, StartupPacket.Cancel request) {
        Promise<Void> result = loop.newPromise();
        resolve(loop, result, addresses -> {
            PromiseCombiner all = new PromiseCombiner(loop);
            for (SocketAddress address : addresses) {
                Promise<Void> done = loop.newPromise();
                all.add((Future<Void>) done);
                Future<Channel> opening =
                        openOne(loop, address, settings.upstreamTls().get());
                opening.addListener(opened -> {
                    if (!opened.isSuccess()) {
                        LOG.debug("A cancel request did not reach {}: {}", address, Causes.describe(opened.cause()));
                        done.setSuccess(null);
                        return;
                    }
                    Channel channel = opening.getNow();
                    channel.pipeline().addLast(new Discard());
                    channel.closeFuture().addListener(closed -> done.setSuccess(null));
                    channel.writeAndFlush(request.encode());
                    Sockets.closeAfter(channel, settings.connectTimeout());
                });
            }
            all.finish(result);
        });
        return result;
    }

    @Override
    public void close() {
        resolver.shutdownNow();
    }

    private void resolve(EventLoop loop, Promise<?> result, Consumer<List<SocketAddress>> next) {
        if (!(settings.upstream() instanceof Address.Tcp tcp)) {
            next.accept(List.of(settings.transport().unix(((Address.Unix) settings.upstream()).path())));
            return;
        }
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(tcp.host());
        if (literal != null) {
            next.accept(List.of(new InetSocketAddress(literal, tcp.port())));
            return;
        }
        Promise<InetAddress[]> lookup = within(loop, "the name was not resolved");
        resolver.execute(() -> {
            try {
                if (!lookup.isDone()) {
                    lookup.trySuccess(InetAddress.getAllByName(tcp.host()));
                }
            } catch (UnknownHostException e) {
                lookup.tryFailure(e);
            }
        });
        lookup.addListener(found -> {
            if (found.isSuccess()) {
                next.accept(Stream.of(lookup.getNow())
                        .<SocketAddress>map(address -> new InetSocketAddress(address, tcp.port()))
                        .toList());
            } else {
                result.setFailure(found.cause());
            }
        });
    }

    private void openInTurn(
            EventLoop loop, Iterator<SocketAddress> addresses, @Nullable UpstreamTls tls, Promise<Channel> result) {
        Future<Channel> attempt = openOne(loop, addresses.next(), tls);
        attempt.addListener(opened -> {
            if (opened.isSuccess()) {
                result.setSuccess(attempt.getNow());
            } else if (addresses.hasNext()) {
                openInTurn(loop, addresses, tls, result);
            } else {
                result.setFailure(opened.cause());
            }
        });
    }

    private Future<Channel> openOne(EventLoop loop, SocketAddress address, @Nullable UpstreamTls tls) {
        Promise<Channel> result = loop.newPromise();
        Future<Channel> attempt = dial(loop, address, tls);
        attempt.addListener(opened -> {
            UpstreamTls next = tls == null ? null : tls.fallback();
            boolean retry = tls != null && (next != null || tls.optional()) && opened.cause() instanceof SSLException;
            // With no fallback left, the next attempt is in clear.
            PromiseNotifier.cascade(retry ? openOne(loop, address, next) : attempt, result);
        });
        return result;
    }

    private Future<Channel> dial(EventLoop loop, SocketAddress address, @Nullable UpstreamTls tls) {
        Promise<Channel> ready = within(loop, "it did not answer");
        try {
            Channel channel = settings.transport().client(address);
            ready.addListener(opened -> {
                if (!opened.isSuccess() && channel.isRegistered()) {
                    channel.close();
                }
            });
            Sockets.configure(channel, settings.transport());
            // A failed write must not close the channel before the server's last error has been read.
            channel.config().setAutoClose(false).setConnectTimeoutMillis(0);
            if (tls != null && settings.upstream() instanceof Address.Tcp tcp) {
                channel.pipeline().addLast(new UpstreamHandshake(tls, tcp, ready));
            }
            loop.register(channel);
            channel.connect(address).addListener(connected -> {
                if (!connected.isSuccess()) {
                    ready.tryFailure(connected.cause());
                } else if (channel.pipeline().get(UpstreamHandshake.class) == null) {
                    ready.trySuccess(channel);
                }
            });
        } catch (ChannelException noSocket) {
            ready.tryFailure(noSocket);
        }
        return ready;
    }

    /** A promise that fails by itself at the connect timeout. */
    private <T> Promise<T> within(EventLoop loop, String what) {
        Promise<T> promise = loop.newPromise();
        long millis = settings.connectTimeout().toMillis();
        Future<?> timer = loop.schedule(
                () -> promise.tryFailure(
                        new IOException(what + " within " + millis + " ms (upstream.connect-timeout)")),
                millis,
                MILLISECONDS);
        return promise.addListener(done -> timer.cancel(false));
    }

    /** The end of a pipeline from which only the close is expected. */
    private static final class Discard extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
            ctx.close();
        }
    }
}
