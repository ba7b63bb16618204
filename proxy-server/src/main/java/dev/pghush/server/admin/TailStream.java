package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.rules.attribution.Tail;
import dev.pghush.server.log.Printable;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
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
        if (!channel.isWritable()) {
            return;
        }
        StringBuilder events = new StringBuilder();
        subscription
                .take()
                .forEach(line -> events.append("data: ")
                        .append(Printable.json(Report.line(line)))
                        .append("\n\n"));
        long lost = subscription.lost();
        if (lost > reportedLost) {
            events.append("event: lost\ndata: ")
                    .append(Printable.json(Map.of("lost", lost - reportedLost)))
                    .append("\n\n");
            reportedLost = lost;
        }
        if (!events.isEmpty() || ++quietTicks > QUIET_TICKS) {
            quietTicks = 0;
            channel.writeAndFlush(
                    new DefaultHttpContent(Unpooled.copiedBuffer(events.isEmpty() ? ":\n\n" : events, UTF_8)));
        }
    }
}
