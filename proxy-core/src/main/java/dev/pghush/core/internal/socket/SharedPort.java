package dev.pghush.core.internal.socket;

import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.Buffer;
import java.io.IOException;
import java.lang.ref.Reference;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * One listener's part in a port that is shared by SO_REUSEPORT. Linux ties each new connection to one of the port's
 * listeners, and resets it if that listener closes before accepting it. So a listener that leaves first steers new
 * connections to another. That needs no privilege.
 */
final class SharedPort {
    // From Linux's asm-generic/socket.h and linux/filter.h.
    private static final int SOL_SOCKET = 1;
    private static final int SO_ATTACH_REUSEPORT_CBPF = 51;
    private static final short RETURN = 0x06;

    /** Linux spreads the connections over all listeners if it is given a number that none has. */
    private static final int ANY = Integer.MAX_VALUE;

    private static final int PROBE_MILLIS = 500;

    private final LinuxSocket listener;
    private volatile @Nullable SocketAddress probe;

    SharedPort(LinuxSocket listener) {
        this.listener = listener;
    }

    /** Undoes the steering of a listener that has left. It stays with the port, and would now favour this one or another. */
    void join() {
        trySteering(ANY);
    }

    /**
     * Steers new connections away from this listener. Linux numbers a port's listeners from 0, but tells none its number.
     * So this steers to number 1, which is the successor in a handover, and connects to see whether that is itself.
     */
    void turnAway() throws IOException {
        steerTo(1);
        InetSocketAddress own = listener.localAddress();
        InetAddress host = own.getAddress().isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : own.getAddress();
        try (java.net.Socket socket = new java.net.Socket(Proxy.NO_PROXY)) {
            socket.bind(new InetSocketAddress(host, 0));
            probe = socket.getLocalSocketAddress();
            socket.connect(new InetSocketAddress(host, own.getPort()), PROBE_MILLIS);
        }
    }

    /** Must be told of each connection that the listener accepts. */
    void accepted(InetSocketAddress peer) {
        if (peer.equals(probe)) {
            trySteering(0);
        }
    }

    private void trySteering(int number) {
        try {
            steerTo(number);
        } catch (IOException unsupported) {
            // Then nobody has steered this port, and turnAway reports it.
        }
    }

    /** Gives the port a program in classic BPF, whose one instruction returns the number. */
    private void steerTo(int number) throws IOException {
        ByteBuffer code = direct(Long.BYTES).putShort(0, RETURN).putInt(Integer.BYTES, number);
        // A struct sock_fprog: the number of instructions, padding, and their address.
        ByteBuffer program =
                direct(2 * Long.BYTES).putShort(0, (short) 1).putLong(Long.BYTES, Buffer.memoryAddress(code));
        try {
            listener.setRawOpt(SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, program);
        } catch (ChannelException refused) {
            throw new IOException(refused);
        } finally {
            Reference.reachabilityFence(code);
        }
    }

    private static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }
}
