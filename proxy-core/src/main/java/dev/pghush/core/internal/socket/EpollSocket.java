package dev.pghush.core.internal.socket;

import static dev.pghush.core.internal.socket.EpollNetwork.IPPROTO_TCP;
import static dev.pghush.core.internal.socket.EpollNetwork.TCP_NOTSENT_LOWAT;

import dev.pghush.core.internal.memory.Budget;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.NotYetConnectedException;
import org.jspecify.annotations.Nullable;

/** A connection through Netty's native library. */
final class EpollSocket extends EpollHandle implements Socket {
    // From Linux's socket.h and tcp.h.
    private static final int SOL_SOCKET = 1;
    private static final int SO_RCVLOWAT = 18;
    private static final int SO_BUF_LOCK = 72;
    private static final int TCP_MAXSEG = 2;

    /** Linux doubles this, which gives the size that it starts a socket with. */
    private static final int USUAL_RECEIVE_BUFFER = 64 * 1024;

    /** With room for fewer, the peer would wait for a timer between segments. */
    private static final int NARROW_SEGMENTS = 3;

    /** How much the system may hold for the socket. */
    private enum Width {
        USUAL,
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

    @Override
    public void readableAt(int bytes) throws IOException {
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
        if (peer == null || width != (memory.scarce() ? Width.USUAL : Width.NARROW)) {
            return;
        }
        if (width == Width.USUAL) {
            width = Width.NARROW;
            int segment = socket.getIntOpt(IPPROTO_TCP, TCP_MAXSEG);
            socket.setReceiveBufferSize(Math.min(USUAL_RECEIVE_BUFFER, NARROW_SEGMENTS * segment));
            socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1);
            return;
        }
        width = Width.USUAL;
        socket.setReceiveBufferSize(USUAL_RECEIVE_BUFFER);
        socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, EpollNetwork.UNSENT_IN_SYSTEM);
        try {
            socket.setIntOpt(SOL_SOCKET, SO_BUF_LOCK, 0);
        } catch (IOException | ChannelException beforeLinux515) {
            // The receive buffer then no longer grows by itself.
        }
    }
}
