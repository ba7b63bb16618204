package dev.pghush.core.internal.socket;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** The JDK's sockets, which work everywhere. */
final class NioNetwork implements Network {
    @Override
    public Listener listen(SocketAddress address, boolean shared) throws IOException {
        ServerSocketChannel channel = address instanceof InetSocketAddress
                ? ServerSocketChannel.open()
                : ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            if (shared && address instanceof InetSocketAddress) {
                channel.setOption(StandardSocketOptions.SO_REUSEPORT, true);
            }
            channel.bind(address, NetUtil.SOMAXCONN).configureBlocking(false);
            return new NioListener(channel);
        } catch (IOException | UnsupportedAddressTypeException | UnsupportedOperationException e) {
            channel.close();
            throw new IOException(e);
        }
    }

    @Override
    public Socket connect(SocketAddress address) throws IOException {
        SocketChannel channel = address instanceof InetSocketAddress
                ? SocketChannel.open()
                : SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            Socket socket = configure(channel, address);
            channel.connect(address);
            return socket;
        } catch (IOException | UnsupportedAddressTypeException e) {
            channel.close();
            throw new IOException(e);
        }
    }

    private static Socket configure(SocketChannel channel, SocketAddress peer) throws IOException {
        channel.configureBlocking(false);
        if (!(peer instanceof InetSocketAddress tcp)) {
            return new NioSocket(channel, null);
        }
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        if (channel.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
            channel.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS)
                    .setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, KEEPALIVE_INTERVAL_SECONDS)
                    .setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEPALIVE_PROBES);
        }
        return new NioSocket(channel, tcp.getAddress());
    }

    private static final class NioListener extends NioHandle implements Listener {
        private final ServerSocketChannel channel;

        NioListener(ServerSocketChannel channel) {
            super(channel);
            this.channel = channel;
        }

        @Override
        public void want(boolean readable, boolean writable) {
            select(readable ? SelectionKey.OP_ACCEPT : 0);
        }

        @Override
        public @Nullable Socket accept() throws IOException {
            SocketChannel accepted = channel.accept();
            try {
                return accepted == null ? null : configure(accepted, accepted.getRemoteAddress());
            } catch (IOException alreadyReset) {
                accepted.close();
                return null;
            }
        }

        @Override
        public int port() {
            return channel.socket().getLocalPort();
        }
    }
}
