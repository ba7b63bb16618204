package dev.pghush.core.internal.socket;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A connection through the JDK. */
final class NioSocket extends NioHandle implements Socket {
    private static final long MAX_REST_MILLIS = 1000;
    private static final int SMALLEST_WINDOW = 32 * 1024;

    private final SocketChannel channel;
    private final @Nullable InetAddress peer;
    private boolean inputEnded;

    // The JDK cannot wait for so many bytes. While too few are there, the selector is asked only now and then.
    private int readableAt = 1;
    private long bytesRead;
    private long restMillis;
    private boolean resting;
    private int wanted;

    NioSocket(SocketChannel channel, @Nullable InetAddress peer) {
        super(channel);
        this.channel = channel;
        this.peer = peer;
    }

    @Override
    public void want(boolean readable, boolean writable) {
        int write = channel.isConnectionPending() ? SelectionKey.OP_CONNECT : SelectionKey.OP_WRITE;
        wanted = (readable ? SelectionKey.OP_READ : 0) | (writable ? write : 0);
        select(resting ? wanted & ~SelectionKey.OP_READ : wanted);
    }

    @Override
    public void readableAt(int bytes) {
        readableAt = bytes;
        restMillis = 1;
    }

    @Override
    public void widen() {
        // The JDK's sockets are never narrowed.
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A closed channel selects nothing.
    boolean enoughWaits() {
        try {
            int waiting =
                    readableAt == 1 ? 0 : channel.socket().getInputStream().available();
            // Readable with nothing to read is the end. After a lot of data, it may be our window that holds up the
            // rest.
            if (waiting == 0 || waiting >= readableAt || (bytesRead > SMALLEST_WINDOW && restMillis > 4)) {
                return true;
            }
        } catch (IOException readWillTell) {
            return true;
        }
        resting = true;
        restMillis = Math.min(MAX_REST_MILLIS, 2 * restMillis);
        loop().schedule(
                        () -> {
                            resting = false;
                            select(wanted);
                        },
                        restMillis,
                        MILLISECONDS);
        return false;
    }

    @Override
    public boolean finishConnect() throws IOException {
        return channel.finishConnect();
    }

    @Override
    public int read(ByteBuf into, int max) throws IOException {
        int count = into.writeBytes(channel, Math.min(max, into.writableBytes()));
        bytesRead += Math.max(0, count);
        inputEnded = count < 0;
        return count;
    }

    @Override
    public void write(ByteBuf bytes) throws IOException {
        bytes.readBytes(channel, bytes.readableBytes());
    }

    @Override
    public boolean holdsOutput(long answerBytes) {
        // The JDK does not tell, so an answer that may not fit the peer's window counts until the peer has closed.
        return peer != null && !inputEnded && answerBytes > SMALLEST_WINDOW;
    }

    @Override
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public @Nullable InetAddress peer() {
        return peer;
    }

    @Override
    public boolean fromThisUser() {
        return peer != null
                && SocketOwner.isThisUser(
                        channel.socket().getRemoteSocketAddress(),
                        channel.socket().getLocalSocketAddress());
    }

    @Override
    public void reset() {
        try {
            channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException e) {
            // A plain close is the next best.
        }
        close();
    }
}
