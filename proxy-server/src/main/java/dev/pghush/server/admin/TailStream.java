package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.server.report.TailEvent;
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
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** Sends this replica's lines, and those of its peers, as server-sent events, as fast as the reader takes them and no faster. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class TailStream implements Runnable {
    private static final int TICK_MILLIS = 100;

    /** A comment now and then finds a reader that has gone, and keeps idle timeouts away. */
    private static final int QUIET_TICKS = 20;

    /** The peers' lines that may wait for all tails together. */
    private static final ByteQuota WAITING = new ByteQuota(HeapShares.TAILS);

    private final Channel channel;
    private final Tail.Subscription subscription;
    private final LocalReplica local;
    private final Queue<String> ofPeers = new ConcurrentLinkedQueue<>();
    private final AtomicLong dropped = new AtomicLong();
    private long reportedLost;
    private int quietTicks = QUIET_TICKS;

    private TailStream(Channel channel, Tail.Subscription subscription, LocalReplica local) {
        this.local = local;
        this.channel = channel;
        this.subscription = subscription;
    }

    static void start(Channel channel, Tail tail, Replicas replicas, Parameters asked) {
        String rule = asked.text("rule").orElse(null);
        Optional<String> site = asked.site();
        OptionalLong siteHash =
                site.stream().mapToLong(HexFormat::fromHexDigitsToLong).findFirst();
        TailStream stream = new TailStream(channel, tail.subscribe(rule, siteHash), replicas.local);
        HttpResponse head = Reply.withHeaders(
                new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK), "text/event-stream");
        HttpUtil.setTransferEncodingChunked(head, true);
        channel.config()
                .setWriteBufferWaterMark(
                        new WriteBufferWaterMark(ReplyWriter.SLICE_BYTES, 2 * ReplyWriter.SLICE_BYTES));
        channel.write(head);
        Future<?> ticks = channel.eventLoop().scheduleWithFixedDelay(stream, 0, TICK_MILLIS, MILLISECONDS);
        channel.closeFuture().addListener(closed -> {
            ticks.cancel(false);
            stream.subscription.close();
        });
        if (asked.withPeers()) {
            Tails peers = replicas.tails(rule, asked.sites(), stream::fromPeer);
            channel.closeFuture().addListener(closed -> {
                peers.close();
                stream.takePeersLines();
            });
            stream.follow(peers);
        }
    }

    @Override
    public void run() {
        // All tails share one quota for waiting lines, so a stalled one must give up its lines too.
        boolean wrote = false;
        for (Tail.Line line : subscription.take()) {
            wrote |= offer(
                    () -> TailEvent.Line.of(line, local.name(), local.id()).encode());
        }
        for (String event : takePeersLines()) {
            wrote |= offer(() -> event);
        }
        long lost = subscription.lost() + dropped.get();
        if (lost > reportedLost && writable()) {
            write(new TailEvent.Lost(lost - reportedLost, local.id()).encode());
            reportedLost = lost;
        } else if (!wrote && ++quietTicks > QUIET_TICKS && writable()) {
            write(":\n\n");
        }
        channel.flush();
    }

    private void follow(Tails peers) {
        if (channel.isActive()) {
            peers.connect(local.peers()).thenAccept(missing -> {
                missing.forEach(each -> fromPeer(new TailEvent.Gap(each.address(), each.reason())));
                channel.eventLoop().schedule(() -> follow(peers), Tails.RETRY.toMillis(), MILLISECONDS);
            });
        }
    }

    /** This runs on the threads that read the peers. */
    private void fromPeer(TailEvent event) {
        String text = event.encode();
        if (WAITING.take(2L * text.length())) {
            ofPeers.add(text);
        } else {
            dropped.addAndGet(event instanceof TailEvent.Lost lost ? lost.lost() : 1);
        }
        if (!channel.isActive()) {
            // Nobody else will give its bytes back to the quota.
            takePeersLines();
        }
    }

    private List<String> takePeersLines() {
        List<String> taken = new ArrayList<>();
        for (String text = ofPeers.poll(); text != null; text = ofPeers.poll()) {
            WAITING.give(2L * text.length());
            taken.add(text);
        }
        return taken;
    }

    private boolean offer(Supplier<String> event) {
        boolean taken = writable();
        if (taken) {
            write(event.get());
        } else {
            dropped.incrementAndGet();
        }
        return taken;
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
