package dev.pghush.core.internal.socket;

import static dev.pghush.core.internal.socket.EpollNetwork.IPPROTO_TCP;
import static dev.pghush.core.internal.socket.EpollNetwork.TCP_NOTSENT_LOWAT;

import dev.pghush.core.internal.memory.Budget;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.NotYetConnectedException;
import org.jspecify.annotations.Nullable;

/** A connection through Netty's native library. */
final class EpollSocket extends EpollHandle implements Socket {
    // From Linux's socket.h and tcp.h.
    private static final int SOL_SOCKET = 1;
    private static final int SO_RCVLOWAT = 18;
    private static final int SO_BUF_LOCK = 72;
    private static final int SOCK_RCVBUF_LOCK = 2;
    private static final int TCP_MAXSEG = 2;
    static final int TCP_WINDOW_CLAMP = 10;

    /** Linux doubles this, which gives the size that it starts a socket with. */
    private static final int USUAL_RECEIVE_BUFFER = 64 * 1024;

    /** Room for about a hundred notices. */
    private static final int SMALL_RECEIVE_BUFFER = 16 * 1024;

    /** With room for fewer, the peer would wait for a timer between segments. */
    private static final int NARROW_SEGMENTS = 3;

    /** How much the system may hold for the socket. */
    private enum Width {
        USUAL,
        /** From a {@link #connect} over loopback until {@link #growBuffer}. */
        SMALL,
        /** While {@link SocketMemory} is scarce: a few segments of input, and one write of output. */
        NARROW,
        WIDENED
    }

    private final @Nullable InetAddress peer;
    private final @Nullable DeadPeerWatch watch;
    private final SocketMemory memory;
    private Width width = Width.USUAL;

    EpollSocket(LinuxSocket socket, @Nullable InetAddress peer, EpollNetwork network) {
        super(socket);
        this.peer = peer;
        this.watch = peer == null ? null : new DeadPeerWatch(socket, network.silence());
        this.memory = network.memory();
    }

    /**
     * Begins to connect, over loopback with a small receive buffer. A server sends each notice as a packet for as long as
     * there is room, which costs it more than to make the notice. Once the buffer is full, its kernel gathers them.
     * A buffer cannot shrink later without losing packets, so it begins small.
     */
    void connect(SocketAddress address) throws IOException {
        if (peer != null && peer.isLoopbackAddress() && lockReceiveBuffer(false)) {
            width = Width.SMALL;
            socket.setReceiveBufferSize(SMALL_RECEIVE_BUFFER);
            // That has locked it. A handshake that began so would keep the window below 64 KiB for good.
            lockReceiveBuffer(false);
        }
        socket.connect(address);
        if (width == Width.SMALL) {
            lockReceiveBuffer(true);
        }
    }

    @Override
    public void growBuffer() {
        if (width == Width.SMALL) {
            try {
                useUsualBuffer();
            } catch (IOException alreadyBroken) {
                // The next read tells.
            }
        }
    }

    @Override
    public void readableAt(int bytes) throws IOException {
        growBuffer();
        socket.setIntOpt(SOL_SOCKET, SO_RCVLOWAT, bytes);
    }

    @Override
    public void widen() {
        width = Width.WIDENED;
        try {
            if (peer != null && socket.isOpen()) {
                socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, Integer.MAX_VALUE);
            }
        } catch (IOException e) {
            // The peer then has less time to read.
        }
    }

    @Override
    public boolean finishConnect() throws IOException {
        return socket.finishConnect();
    }

    @Override
    public int read(ByteBuf into, int max) throws IOException {
        fitToMemory();
        int start = into.writerIndex();
        int room = Math.min(max, into.writableBytes());
        int count;
        if (into.hasMemoryAddress()) {
            count = socket.recvAddress(into.memoryAddress(), start, start + room);
        } else {
            ByteBuffer window = into.internalNioBuffer(start, room);
            count = socket.recv(window, window.position(), window.limit());
        }
        into.writerIndex(start + Math.max(0, count));
        if (count > Budget.FLOOR) {
            memory.look(System.nanoTime());
        }
        return count;
    }

    @Override
    public void write(ByteBuf bytes) throws IOException {
        fitToMemory();
        if (width == Width.NARROW && holdsOutput(0)) {
            // Linux would add up to 64 KiB to its last segment, whatever the limit.
            return;
        } else if (bytes.hasMemoryAddress()) {
            bytes.skipBytes(socket.sendAddress(bytes.memoryAddress(), bytes.readerIndex(), bytes.writerIndex()));
        } else {
            ByteBuffer window = bytes.internalNioBuffer(bytes.readerIndex(), bytes.readableBytes());
            bytes.skipBytes(socket.send(window, window.position(), window.limit()));
        }
        if (watch != null && !watch.running()) {
            watch.start(loop());
        }
    }

    @Override
    public boolean holdsOutput(long answerBytes) {
        // A Unix socket writes straight into its peer's buffer.
        return watch != null && watch.unsentBytes() > 0;
    }

    @Override
    public void shutdownOutput() throws IOException {
        try {
            socket.shutdown(false, true);
        } catch (NotYetConnectedException wasReset) {
            throw new IOException(wasReset);
        }
    }

    @Override
    public @Nullable InetAddress peer() {
        return peer;
    }

    @Override
    public boolean fromThisUser() {
        return peer != null && SocketOwner.isThisUser(socket.remoteAddress(), socket.localAddress());
    }

    @Override
    public void close() {
        if (watch != null) {
            watch.stop();
        }
        super.close();
    }

    @Override
    public void reset() {
        try {
            if (socket.isOpen()) {
                socket.setSoLinger(0);
            }
        } catch (IOException e) {
            // A plain close is the next best.
        }
        close();
    }

    private void fitToMemory() throws IOException {
        if (peer == null || width == Width.WIDENED || memory.scarce() == (width == Width.NARROW)) {
            return;
        }
        if (width != Width.NARROW) {
            width = Width.NARROW;
            int segment = socket.getIntOpt(IPPROTO_TCP, TCP_MAXSEG);
            socket.setReceiveBufferSize(Math.min(USUAL_RECEIVE_BUFFER, NARROW_SEGMENTS * segment));
            socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1);
            return;
        }
        useUsualBuffer();
        socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, EpollNetwork.UNSENT_IN_SYSTEM);
    }

    private void useUsualBuffer() throws IOException {
        width = Width.USUAL;
        socket.setReceiveBufferSize(USUAL_RECEIVE_BUFFER);
        // The window's own limit does not follow a size that is set.
        socket.setIntOpt(IPPROTO_TCP, TCP_WINDOW_CLAMP, 2 * USUAL_RECEIVE_BUFFER);
        lockReceiveBuffer(false);
    }

    /** Says whether Linux must leave the receive buffer's size alone, and returns whether it could be told. */
    private boolean lockReceiveBuffer(boolean locked) {
        try {
            socket.setIntOpt(SOL_SOCKET, SO_BUF_LOCK, locked ? SOCK_RCVBUF_LOCK : 0);
            return true;
        } catch (IOException | ChannelException beforeLinux515) {
            return false;
        }
    }
}
