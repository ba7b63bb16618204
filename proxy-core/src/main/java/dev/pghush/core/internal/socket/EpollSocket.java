package dev.pghush.core.internal.socket;

import io.netty.buffer.ByteBuf;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A connection through Netty's native library. */
final class EpollSocket extends EpollHandle implements Socket {
    // From Linux's socket.h.
    private static final int SOL_SOCKET = 1;
    private static final int SO_RCVLOWAT = 18;

    private final @Nullable InetAddress peer;
    private final @Nullable DeadPeerWatch watch;

    EpollSocket(LinuxSocket socket, @Nullable InetAddress peer, Duration silence) {
        super(socket);
        this.peer = peer;
        this.watch = peer == null ? null : new DeadPeerWatch(socket, silence);
    }

    @Override
    public void readableAt(int bytes) throws IOException {
        socket.setIntOpt(SOL_SOCKET, SO_RCVLOWAT, bytes);
    }

    @Override
    public void widen() {
        try {
            if (peer != null && socket.isOpen()) {
                socket.setIntOpt(EpollNetwork.IPPROTO_TCP, EpollNetwork.TCP_NOTSENT_LOWAT, Integer.MAX_VALUE);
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
        return count;
    }

    @Override
    public void write(ByteBuf bytes) throws IOException {
        if (bytes.hasMemoryAddress()) {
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
}
