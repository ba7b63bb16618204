package dev.pghush.core.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Legs;
import dev.pghush.core.session.ProxySession;
import dev.pghush.core.session.Refusal;
import dev.pghush.core.tls.UpstreamTls;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Joins a session to its two sockets, which share one event loop: back-pressure, flushing, and the ways it can end. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write arrives as an exception in the pipeline.
final class Relay implements ProxySession.Link {
    /** Sent down a client's pipeline when the proxy shuts down. */
    enum Shutdown {
        WHEN_AT_REST,
        NOW
    }

    /** The session on a client's channel, once it has one. */
    static final AttributeKey<SessionView> SESSION = AttributeKey.valueOf(Relay.class, "session");

    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    /**
     * A client that has closed its output may be waiting for its result, or may be dead. Only a write would tell, and
     * a suppressed flood makes none, so it gets this long before its query is taken for an orphan.
     */
    private static final long ORPHAN_NANOS = MILLISECONDS.toNanos(500);

    private final ClientConnection connection;
    private final Channel client;
    private final Loop loop;
    private final ProxySession session;
    private final FloodPacer pacer = new FloodPacer();

    private @Nullable Channel upstream;
    private OptionalLong clientEndedAt = OptionalLong.empty();
    private boolean paused;
    private boolean draining;
    private boolean closed;

    // What the current cycle of upstream reads has brought.
    private int cycleBytes;
    private boolean cycleSuppressed;
    private boolean cycleForwarded;

    private boolean upstreamUnflushed;

    Relay(ClientConnection connection, Loop loop, StartupMessage startup) {
        this.connection = connection;
        this.client = connection.channel();
        this.loop = loop;
        InetAddress address = connection.address();
        session = new ProxySession(
                loop.sessions(),
                startup,
                address,
                loop.settings().passwordless().test(address),
                this);
        client.attr(SESSION).set(session);
    }

    ChannelHandler clientSide() {
        return new ClientSide();
    }

    void connect() {
        connect(loop.settings().upstreamTls().get());
    }

    @Override
    public void toClient(ByteBuf bytes) {
        cycleForwarded = true;
        client.write(bytes, client.voidPromise());
    }

    @Override
    public void toUpstream(ByteBuf bytes) {
        upstreamUnflushed = true;
        Channel channel = requireNonNull(upstream);
        channel.write(bytes, channel.voidPromise());
    }

    private void connect(@Nullable UpstreamTls tls) {
        Future<Channel> opening = loop.upstream().open(client.eventLoop(), tls);
        opening.addListener(opened -> {
            if (!opened.isSuccess()) {
                unreachable(opened.cause());
            } else if (closed) {
                opening.getNow().close();
            } else {
                connected(opening.getNow(), tls != null && tls.optional());
            }
        });
    }

    private void connected(Channel channel, boolean tlsOptional) {
        upstream = channel;
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        session.connected(
                tls == null ? Legs.BINDABLE : connection.legsWith(tls.engine().getSession()));
        boolean encrypted = tls != null;
        if (!encrypted && connection.encrypted() && !loop.settings().upstream().local()) {
            LOG.warn(
                    "A client's TLS ends at the proxy: the leg to {} is clear text. Set upstream.tls.mode = require to forbid that.",
                    loop.settings().upstream());
        }
        UpstreamSide side = new UpstreamSide();
        Runnable retryInClear = () -> {
            channel.pipeline().remove(side);
            channel.close();
            upstream = null;
            connect(null);
        };
        channel.pipeline()
                .addLast(new UpstreamGreeting(encrypted && tlsOptional ? retryInClear : null, this::unreachable), side);
        channel.writeAndFlush(session.startup().encode());
    }

    private void unreachable(Throwable cause) {
        if (!closed) {
            loop.ledger().count(Measure.UPSTREAM_FAILURES).add(1, 0);
            fail(loop.upstream().unreachable(cause), "upstream");
        }
    }

    private void flushUpstream() {
        if (upstreamUnflushed && upstream != null) {
            upstreamUnflushed = false;
            upstream.flush();
            if (clientEndedAt.isPresent()) {
                Sockets.closeOutput(upstream);
            }
        }
    }

    /** Each side is read only while the other can take more. */
    private void adjustReading() {
        if (!closed) {
            client.config().setAutoRead(!session.holdsClientBytes() && (upstream == null || upstream.isWritable()));
            if (upstream != null) {
                upstream.config().setAutoRead(client.isWritable() && !paused);
            }
        }
    }

    private void pace() {
        long pause = cycleBytes == 0
                ? 0
                : pacer.pauseAfter(
                        session.statementNumber(), cycleSuppressed, cycleForwarded, cycleBytes, System.nanoTime());
        if (pause > 0 && !paused) {
            paused = true;
            client.eventLoop().schedule(this::resume, pause, NANOSECONDS);
        }
    }

    private void resume() {
        paused = false;
        adjustReading();
    }

    private void shutDown(boolean now) {
        if (now || session.atRest()) {
            fail(
                    new Refusal(
                            CloseReason.SHUTDOWN,
                            SqlState.ADMIN_SHUTDOWN,
                            "terminating connection because the proxy is shutting down"),
                    "client");
        }
    }

    private void fail(Throwable cause, String peer) {
        if (!closed) {
            close(connection.failed(cause, peer));
        }
    }

    private void close(@Nullable Refusal refusal) {
        if (closed) {
            return;
        }
        closed = true;
        connection.cancelDeadline();
        boolean atRest = session.atRest();
        session.close(refusal);
        if (upstream != null) {
            if (atRest && refusal != null) {
                // Without a Terminate the server would log an unexpected end of file.
                upstream.write(BackendMessages.frame(PgMessageType.TERMINATE_REQUEST, new byte[0]));
            }
            upstream.config().setAutoRead(true);
            Sockets.closeSoon(upstream);
        }
        Sockets.closeGently(client);
    }

    private final class ClientSide extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext ctx, Object bytes) {
            session.fromClient((ByteBuf) bytes, System.nanoTime());
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext ctx) {
            flushUpstream();
            adjustReading();
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext ctx) {
            if (client.isWritable()) {
                adjustReading();
            }
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
            if (event instanceof Shutdown shutdown) {
                draining = true;
                shutDown(shutdown == Shutdown.NOW);
            } else if (event instanceof ChannelInputShutdownEvent && !closed && clientEndedAt.isEmpty()) {
                connection.ends(CloseReason.CLIENT);
                clientEndedAt = OptionalLong.of(System.nanoTime());
                if (session.holdsClientBytes()) {
                    return;
                }
                if (upstream != null && session.authenticated() && session.awaitsAnswer()) {
                    Sockets.closeOutput(upstream);
                } else {
                    close(null);
                }
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext ctx) {
            close(null);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
            fail(cause, "client");
        }
    }

    private final class UpstreamSide extends ChannelInboundHandlerAdapter {
        private boolean deadlineMet;

        @Override
        public void channelRead(ChannelHandlerContext ctx, Object message) {
            ByteBuf bytes = (ByteBuf) message;
            cycleBytes += bytes.readableBytes();
            cycleSuppressed |= session.fromUpstream(bytes, System.nanoTime()) > 0;
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext ctx) {
            if (cycleForwarded) {
                client.flush();
            }
            flushUpstream();
            if (!deadlineMet && session.authenticated()) {
                deadlineMet = true;
                connection.cancelDeadline();
            }
            if (cycleSuppressed
                    && clientEndedAt.isPresent()
                    && System.nanoTime() - clientEndedAt.getAsLong() > ORPHAN_NANOS) {
                close(null);
            } else if (draining) {
                shutDown(false);
            }
            pace();
            adjustReading();
            cycleBytes = 0;
            cycleSuppressed = false;
            cycleForwarded = false;
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext ctx) {
            if (ctx.channel().isWritable()) {
                adjustReading();
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext ctx) {
            connection.ends(closed || session.terminated() ? CloseReason.CLIENT : CloseReason.UPSTREAM);
            close(null);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
            // After a failed write the server's last error is still to be read. A failed read closes the channel.
            if (!(cause instanceof IOException)) {
                fail(cause, "upstream");
            }
        }
    }
}
