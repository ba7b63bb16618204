package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.rules.attribution.Tail;
import dev.pghush.server.log.Printable;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.concurrent.Future;
import java.util.Map;

/** Sends a subscription's lines as server-sent events, as fast as the reader takes them and no faster. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class TailStream implements Runnable {
    private static final int TICK_MILLIS = 100;

    /** A comment now and then finds a reader that has gone, and keeps idle timeouts away. */
    private static final int QUIET_TICKS = 100;

    private final Channel channel;
    private final Tail.Subscription subscription;
    private long dropped;
    private long reportedLost;
    private int quietTicks = QUIET_TICKS;

    private TailStream(Channel channel, Tail.Subscription subscription) {
        this.channel = channel;
        this.subscription = subscription;
    }

    static void start(Channel channel, Tail.Subscription subscription) {
        HttpResponse head = Reply.withHeaders(
                new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK), "text/event-stream");
        HttpUtil.setTransferEncodingChunked(head, true);
        channel.config()
                .setWriteBufferWaterMark(
                        new WriteBufferWaterMark(ReplyWriter.SLICE_BYTES, 2 * ReplyWriter.SLICE_BYTES));
        channel.write(head);
        Future<?> ticks = channel.eventLoop()
                .scheduleWithFixedDelay(new TailStream(channel, subscription), 0, TICK_MILLIS, MILLISECONDS);
        channel.closeFuture().addListener(closed -> {
            ticks.cancel(false);
            subscription.close();
        });
    }

    @Override
    public void run() {
        // All tails share the room for waiting lines, so a stalled one must give up its lines too.
        boolean wrote = false;
        for (Tail.Line line : subscription.take()) {
            if (writable()) {
                write("data: " + Printable.json(Report.line(line)) + "\n\n");
                wrote = true;
            } else {
                dropped++;
            }
        }
        long lost = subscription.lost() + dropped;
        if (lost > reportedLost && writable()) {
            write("event: lost\ndata: " + Printable.json(Map.of("lost", lost - reportedLost)) + "\n\n");
            reportedLost = lost;
        } else if (!wrote && ++quietTicks > QUIET_TICKS && writable()) {
            write(":\n\n");
        }
        channel.flush();
    }

    private boolean writable() {
        if (!channel.isWritable()) {
            channel.flush();
        }
        return channel.isWritable();
    }

    private void write(String event) {
        quietTicks = 0;
        channel.write(new DefaultHttpContent(Unpooled.wrappedBuffer(event.getBytes(UTF_8))));
    }
}
