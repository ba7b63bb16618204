package dev.pghush.core.transport;

import dev.pghush.core.count.Measure;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import dev.pghush.core.tls.ListenerTls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a client's packets up to the one that says what it wants: a session or a cancel. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write ends in the channel's close.
final class ClientHandshake extends ByteToMessageDecoder {
    private static final byte TLS_RECORD = 0x16;

    private final ClientConnection connection;
    private final Loop loop;
    private final @Nullable ListenerTls tls;
    private final Set<StartupPacket.Encryption> asked = EnumSet.noneOf(StartupPacket.Encryption.class);
    private boolean directTls;
    private boolean done;

    ClientHandshake(ClientConnection connection, Loop loop) {
        this.connection = connection;
        this.loop = loop;
        // libpq never uses TLS on a Unix socket.
        this.tls = connection.channel() instanceof SocketChannel
                ? loop.settings().listenerTls().get()
                : null;
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) {
        if (done) {
            in.skipBytes(in.readableBytes());
            return;
        }
        byte first = in.getByte(in.readerIndex());
        if (first == TLS_RECORD && asked.isEmpty() && !directTls) {
            beginDirectTls(ctx);
            return;
        }
        if (ProxyHeader.mayStartWith(first) && !connection.encrypted()) {
            throw new ProtocolException(
                    "this is no start-up packet; if it is a PROXY header, list its sender in listen.proxy-protocol-from");
        }
        StartupPacket packet = StartupPacket.read(in);
        if (packet == null) {
            return;
        }
        if (directTls
                && !ListenerTls.ALPN.equals(ctx.pipeline().get(SslHandler.class).applicationProtocol())) {
            throw new ProtocolException("direct TLS must offer the ALPN protocol \"postgresql\"");
        }
        if (packet instanceof StartupPacket.Encryption kind) {
            negotiate(ctx, in, kind);
        } else if (packet instanceof StartupPacket.Cancel cancel) {
            done = true;
            loop.ledger().count(Measure.CANCELS).add(1, 0);
            loop.upstream()
                    .cancel(ctx.channel().eventLoop(), cancel)
                    .addListener(sent -> Sockets.closeGently(ctx.channel()));
        } else if (packet instanceof StartupPacket.OldProtocol old) {
            String message = "protocol " + old.major() + " is not supported; the client must speak protocol 3";
            connection.failed(new Refusal(CloseReason.PROTOCOL_ERROR, SqlState.NOT_SUPPORTED, message), "client");
            refuse(ctx, BackendMessages.unframedError(message));
        } else {
            beginSession(ctx, (StartupMessage) packet);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
        if (event instanceof ChannelInputShutdownEvent && !done) {
            ctx.close();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        Refusal refusal = done ? null : connection.failed(cause, "client");
        if (refusal == null || refusal.reason() == CloseReason.TLS_ERROR) {
            done = true;
            ctx.close();
        } else {
            refuse(ctx, refusal.encode());
        }
    }

    private void refuse(ChannelHandlerContext ctx, ByteBuf error) {
        done = true;
        ctx.write(error);
        Sockets.closeGently(ctx.channel());
        // Neither a client that does not read nor a TLS handshake that stalls may keep the socket.
        Sockets.closeAfter(ctx.channel(), Duration.ofSeconds(1));
    }

    private void negotiate(ChannelHandlerContext ctx, ByteBuf in, StartupPacket.Encryption kind) {
        if (!asked.add(kind) || connection.encrypted()) {
            throw new ProtocolException("it asked for encryption twice");
        }
        if (kind != StartupPacket.Encryption.TLS || tls == null) {
            ctx.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {'N'}));
            return;
        }
        if (in.isReadable()) {
            throw new ProtocolException("it sent clear text behind its SSLRequest");
        }
        ctx.writeAndFlush(Unpooled.wrappedBuffer(new byte[] {'S'}));
        ctx.pipeline().addBefore(ctx.name(), null, handler(ctx, tls));
    }

    private void beginDirectTls(ChannelHandlerContext ctx) {
        if (tls == null) {
            throw new ProtocolException("it opened with TLS, and listen.tls has no certificate");
        }
        ClientHandshake inside = new ClientHandshake(connection, loop);
        inside.directTls = true;
        // On its removal this decoder hands what it has read to its replacement.
        ctx.pipeline().addLast(inside).replace(this, null, handler(ctx, tls));
    }

    private void beginSession(ChannelHandlerContext ctx, StartupMessage startup) {
        if (tls != null && tls.required() && !connection.encrypted()) {
            throw new Refusal(
                    CloseReason.NOT_AUTHORIZED,
                    SqlState.NOT_AUTHORIZED,
                    "this proxy requires TLS (listen.tls.required); connect with sslmode=require or stricter");
        }
        connection.beginSession();
        Relay relay = new Relay(connection, loop, startup);
        ctx.pipeline().replace(this, null, relay.clientSide());
        relay.connect();
    }

    private static SslHandler handler(ChannelHandlerContext ctx, ListenerTls tls) {
        SslHandler handler = tls.context().newHandler(ctx.alloc());
        // The connection's own deadline covers it.
        handler.setHandshakeTimeoutMillis(0);
        return handler;
    }
}
