package dev.pghush.server.admin;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.DefaultHttpContent;
import java.io.IOException;
import java.io.InputStream;

/** Sends a reply and closes. The next slice is read only when the socket has taken the one before. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class ReplyWriter {
    /** The most that waits in a channel's direct memory. */
    static final int SLICE_BYTES = 4096;

    private final Channel channel;
    private final Reply reply;
    private final InputStream content;
    private long unsent;

    private ReplyWriter(Channel channel, Reply reply) {
        this.channel = channel;
        this.reply = reply;
        content = reply.body().content().get();
        unsent = reply.body().length();
    }

    static void start(Channel channel, Reply reply) {
        ReplyWriter writer = new ReplyWriter(channel, reply);
        channel.closeFuture().addListener(closed -> writer.content.close());
        channel.write(reply.head());
        writer.next();
    }

    private void next() {
        byte[] slice;
        try {
            slice = content.readNBytes(SLICE_BYTES);
        } catch (IOException closedWithTheChannel) {
            return;
        }
        unsent -= slice.length;
        channel.writeAndFlush(new DefaultHttpContent(Unpooled.wrappedBuffer(slice)))
                .addListener(written -> {
                    if (!written.isSuccess()) {
                        channel.close();
                    } else if (unsent > 0) {
                        // As a task of its own, so that a probe is answered between two slices.
                        channel.eventLoop().execute(this::next);
                    } else {
                        reply.onSent().run();
                        channel.close();
                    }
                });
    }
}
