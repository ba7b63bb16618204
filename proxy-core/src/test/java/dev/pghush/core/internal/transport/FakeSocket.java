package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.session.Frames;
import dev.pghush.core.internal.socket.Socket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.function.IntConsumer;

/** A socket of the proxy's, in memory. The test plays the peer, and it behaves as Linux does. */
final class FakeSocket implements Socket {
    /** How many more bytes the peer takes. */
    long window = Long.MAX_VALUE;

    /** Whether what was written still lies in the system's buffer. */
    boolean holdsOutput;

    boolean connects = true;
    boolean outputEnded;
    boolean closed;
    boolean wasReset;

    private final ByteBuf fromPeer = Unpooled.buffer();
    private final ByteBuf toPeer = Unpooled.buffer();
    private IntConsumer events = happened -> {};
    private boolean wantsInput;
    private boolean wantsRoom;
    private boolean peerEnded;
    private boolean peerClosed;
    private boolean peerReset;
    private int told;

    void peerSends(byte[]... frames) {
        fromPeer.writeBytes(Frames.concat(List.of(frames)));
    }

    void peerHalfCloses() {
        peerEnded = true;
    }

    /** This looks like a half-close, until a write brings a reset. */
    void peerCloses() {
        peerEnded = peerClosed = true;
    }

    void peerResets() {
        peerEnded = peerReset = true;
    }

    /** Takes what the peer has been sent. */
    byte[] received() {
        return ByteBufUtil.getBytes(toPeer.readSlice(toPeer.readableBytes()));
    }

    /** How many of the peer's bytes the proxy has not read. */
    int waiting() {
        return fromPeer.readableBytes();
    }

    /** Delivers the events that are due, and returns whether there were any. */
    boolean poll() {
        int endings = ((peerEnded && !wantsInput ? HUNG_UP : 0) | (peerReset ? HUNG_UP | GONE : 0)) & ~told;
        told |= endings;
        int happened = endings
                | (endings != 0 || (wantsInput && (fromPeer.isReadable() || peerEnded)) ? READABLE : 0)
                | (wantsRoom && connects && (window > 0 || peerReset) ? WRITABLE : 0);
        if (closed || happened == 0) {
            return false;
        }
        events.accept(happened);
        return true;
    }

    @Override
    public void watch(EventLoop loop, IntConsumer listener) {
        events = listener;
    }

    @Override
    public void want(boolean readable, boolean writable) {
        wantsInput = readable;
        wantsRoom = writable;
    }

    @Override
    public void readableAt(int bytes) {
        throw new UnsupportedOperationException("only TLS asks for this");
    }

    @Override
    public void widen() {}

    @Override
    public boolean finishConnect() {
        return connects;
    }

    @Override
    public int read(ByteBuf into, int max) throws IOException {
        int count = Math.min(max, fromPeer.readableBytes());
        into.writeBytes(fromPeer, count);
        if (count == 0 && peerReset) {
            throw new IOException("Connection reset by peer");
        }
        return count == 0 && peerEnded ? -1 : count;
    }

    @Override
    public void write(ByteBuf bytes) throws IOException {
        if (peerReset || outputEnded || closed) {
            throw new IOException("Broken pipe");
        }
        peerReset = peerClosed;
        int count = (int) Math.min(window, bytes.readableBytes());
        window -= count;
        toPeer.writeBytes(bytes, count);
    }

    @Override
    public boolean holdsOutput(long answerBytes) {
        return holdsOutput;
    }

    @Override
    public void shutdownOutput() {
        outputEnded = true;
    }

    @Override
    public InetAddress peer() {
        return InetAddress.getLoopbackAddress();
    }

    @Override
    public void close() {
        closed = true;
    }

    @Override
    public void reset() {
        wasReset |= !closed;
        close();
    }
}
