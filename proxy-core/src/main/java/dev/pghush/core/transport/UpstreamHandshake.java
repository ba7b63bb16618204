package dev.pghush.core.transport;

import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.tls.UpstreamTls;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import javax.net.ssl.SSLException;

/** Asks the upstream for TLS and sets it up. It completes its promise with a channel that is ready for a packet. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write ends in the channel's close.
final class UpstreamHandshake extends ByteToMessageDecoder {
    private final UpstreamTls tls;
    private final Address.Tcp address;
    private final Promise<Channel> ready;

    UpstreamHandshake(UpstreamTls tls, Address.Tcp address, Promise<Channel> ready) {
        this.tls = tls;
        this.address = address;
        this.ready = ready;
    }

    @Override
    public void channelActive(ChannelHandlerContext ctx) {
        ctx.writeAndFlush(StartupPacket.Encryption.TLS.encode());
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws IOException {
        if (ready.isDone()) {
            in.skipBytes(in.readableBytes());
            return;
        }
        byte answer = in.getByte(in.readerIndex());
        if (answer == 'E') {
            UpstreamGreeting.failOnUnframedError(in);
            return;
        }
        in.skipBytes(1);
        if (answer != 'S' && answer != 'N') {
            throw new IOException(UpstreamGreeting.NOT_POSTGRESQL);
        } else if (in.isReadable()) {
            throw new IOException("it sent clear text behind its answer to the SSLRequest");
        } else if (answer == 'S') {
            SslHandler handler = tls.context().newHandler(ctx.alloc(), address.host(), address.port());
            handler.setHandshakeTimeoutMillis(0);
            handler.handshakeFuture().addListener(shaken -> {
                if (shaken.isSuccess()) {
                    finish(ctx);
                } else {
                    ready.tryFailure(new SSLException("TLS failed: " + Causes.describe(shaken.cause())));
                }
            });
            ctx.pipeline().addFirst(handler);
        } else if (tls.optional()) {
            finish(ctx);
        } else {
            throw new IOException("it has no TLS, which upstream.tls.mode requires");
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext ctx) throws Exception {
        super.channelInactive(ctx);
        ready.tryFailure(new ClosedChannelException());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
        ready.tryFailure(cause);
    }

    private void finish(ChannelHandlerContext ctx) {
        ctx.pipeline().remove(this);
        ready.trySuccess(ctx.channel());
    }
}
