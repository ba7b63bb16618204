package dev.pghush.core.internal.socket;

import dev.pghush.core.internal.memory.Budget;
import io.netty.channel.ChannelException;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.NativeInetAddress;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Linux's sockets, through Netty's native library.
 *
 * @param silence how long a peer may leave bytes unacknowledged before it counts as dead
 */
record EpollNetwork(Duration silence, SocketMemory memory) implements Network {
    // From Linux's netinet/tcp.h.
    static final int IPPROTO_TCP = 6;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_KEEPCNT = 6;
    static final int TCP_NOTSENT_LOWAT = 25;

    /**
     * How much Linux may hold unsent for a socket, in place of 4 MiB. A container is charged for that memory too. Bytes
     * that are on their way do not count, so this does not limit the rate of a long link.
     */
    static final int UNSENT_IN_SYSTEM = 2 * Budget.MAX_READ;

    @Override
    public Listener listen(SocketAddress address, boolean shared) throws IOException {
        // Accepted sockets inherit the options.
        LinuxSocket socket = open(address);
        try {
            socket.setReuseAddress(true);
            if (shared && address instanceof InetSocketAddress) {
                socket.setReusePort(true);
            }
            socket.bind(forNetty(address));
            socket.listen(NetUtil.SOMAXCONN);
            EpollListener listener = new EpollListener(socket, address instanceof InetSocketAddress);
            if (shared && listener.tcp) {
                listener.port.join();
            }
            return listener;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public Socket connect(SocketAddress address) throws IOException {
        LinuxSocket socket = open(address);
        try {
            socket.connect(forNetty(address));
            return new EpollSocket(socket, address instanceof InetSocketAddress tcp ? tcp.getAddress() : null, this);
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    private static LinuxSocket open(SocketAddress address) throws IOException {
        try {
            if (address instanceof UnixDomainSocketAddress) {
                return LinuxSocket.newSocketDomain();
            }
            LinuxSocket socket = LinuxSocket.newSocketStream();
            socket.setTcpNoDelay(true);
            socket.setKeepAlive(true);
            socket.setIntOpt(IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS);
            socket.setIntOpt(IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS);
            socket.setIntOpt(IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
            socket.setIntOpt(IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_IN_SYSTEM);
            return socket;
        } catch (ChannelException noSocket) {
            throw new IOException(noSocket);
        }
    }

    private static SocketAddress forNetty(SocketAddress address) {
        return address instanceof UnixDomainSocketAddress unix
                ? new DomainSocketAddress(unix.getPath().toString())
                : address;
    }

    private final class EpollListener extends EpollHandle implements Listener {
        /** Netty's native code puts a length here, and then an address with its scope and port. */
        private final byte[] accepted = new byte[26];

        private final boolean tcp;
        private final SharedPort port;

        EpollListener(LinuxSocket socket, boolean tcp) {
            super(socket);
            this.tcp = tcp;
            this.port = new SharedPort(socket);
        }

        @Override
        public @Nullable Socket accept() throws IOException {
            int descriptor = socket.accept(accepted);
            if (descriptor < 0) {
                return null;
            }
            InetAddress host = null;
            if (tcp) {
                InetSocketAddress peer = NativeInetAddress.address(accepted, 1, accepted[0]);
                port.accepted(peer);
                host = peer.getAddress();
            }
            return new EpollSocket(LinuxSocket.newSocket(descriptor), host, EpollNetwork.this);
        }

        @Override
        public void turnAway() throws IOException {
            if (tcp) {
                port.turnAway();
            }
        }

        @Override
        public int port() {
            return socket.localAddress().getPort();
        }
    }
}
