package dev.pghush.core.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelOption;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.time.Duration;

/** The settings and the ways of closing that both legs share. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do about a close that fails.
final class Sockets {
    private static final int MAX_READ = 128 * 1024;
    private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(MAX_READ, 2 * MAX_READ);

    /** A queued buffer counts for the memory that it holds, however little of that is data. */
    private static final MessageSizeEstimator.Handle CAPACITY = message -> ((ByteBuf) message).capacity();

    private static final long LINGER_SECONDS = 2;

    private Sockets() {}

    static void configure(Channel channel, Transport transport) {
        channel.config()
                .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(512, 2048, MAX_READ).maxMessagesPerRead(4))
                .setWriteBufferWaterMark(WATER_MARK)
                .setMessageSizeEstimator(() -> CAPACITY);
        if (channel instanceof SocketChannel tcp) {
            transport.keepAlive(tcp);
        }
    }

    /**
     * Closes once the peer has taken what is queued. Closing a socket with unread input resets it, which can destroy the
     * last error on its way, so this only ends the output and then reads on for a moment.
     */
    static void closeGently(Channel channel) {
        channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, false);
        channel.config().setAutoRead(true);
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(flushed -> {
            if (!flushed.isSuccess() || ((DuplexChannel) channel).isInputShutdown()) {
                channel.close();
            } else {
                SslHandler tls = channel.pipeline().get(SslHandler.class);
                (tls != null ? tls.closeOutbound() : channel.newSucceededFuture())
                        .addListener(notified -> ((DuplexChannel) channel).shutdownOutput());
                closeAfter(channel, Duration.ofSeconds(LINGER_SECONDS));
            }
        });
    }

    /** Closes once what is queued is written, or after a moment if the peer does not read. */
    static void closeSoon(Channel channel) {
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        closeAfter(channel, Duration.ofSeconds(LINGER_SECONDS));
    }

    /** Ends the output once what is queued is written, and goes on reading. */
    static void closeOutput(Channel channel) {
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(flushed -> ((DuplexChannel) channel).shutdownOutput());
    }

    static void closeAfter(Channel channel, Duration delay) {
        if (channel.isOpen()) {
            Future<?> timer = channel.eventLoop().schedule(() -> channel.close(), delay.toNanos(), NANOSECONDS);
            channel.closeFuture().addListener(closed -> timer.cancel(false));
        }
    }
}
