package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.Iterator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends a reply and closes. The next slice is made only when the socket has taken the one before. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
final class ReplyWriter {
    /** The most that waits in a channel's direct memory. */
    static final int SLICE_BYTES = 4096;

    private static final Logger LOG = LoggerFactory.getLogger(ReplyWriter.class);

    private final Channel channel;
    private final Iterator<String> pieces;
    private ByteBuf unsent = Unpooled.EMPTY_BUFFER;

    private ReplyWriter(Channel channel, Iterator<String> pieces) {
        this.channel = channel;
        this.pieces = pieces;
    }

    /** Starts to send. {@code chunks} says whether the client knows chunked encoding. */
    static void start(Channel channel, Reply reply, boolean chunks) {
        channel.write(reply.head(chunks));
        new ReplyWriter(channel, reply.body().pieces()).next();
    }

    private void next() {
        try {
            if (!unsent.isReadable()) {
                unsent = gather();
            }
        } catch (RuntimeException e) {
            LOG.error("An admin request failed.", e);
            channel.close();
            return;
        }
        if (!unsent.isReadable()) {
            channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT).addListener(ChannelFutureListener.CLOSE);
            return;
        }
        // The write releases the slice. What it is cut from only wraps an array, and needs no release.
        ByteBuf slice = unsent.readRetainedSlice(Math.min(SLICE_BYTES, unsent.readableBytes()));
        channel.writeAndFlush(new DefaultHttpContent(slice)).addListener(written -> {
            if (written.isSuccess()) {
                // As a task of its own, so that a probe is answered between two slices.
                channel.eventLoop().execute(this::next);
            } else {
                channel.close();
            }
        });
    }

    private ByteBuf gather() {
        StringBuilder text = new StringBuilder();
        while (text.length() < SLICE_BYTES * 3 / 4 && pieces.hasNext()) {
            text.append(pieces.next());
        }
        return Unpooled.wrappedBuffer(text.toString().getBytes(UTF_8));
    }
}
