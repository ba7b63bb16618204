package dev.pghush.core.transport;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueDomainSocketChannel;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerDomainSocketChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import jdk.net.ExtendedSocketOptions;

/**
 * A way to do socket I/O, fastest first. io_uring is not among them: in Netty 4.2.21 an event loop of that
 * kind now and then corrupts the native heap as it shuts down.
 */
public enum Transport {
    EPOLL,
    KQUEUE,
    NIO;

    // A dead peer is found within two minutes.
    private static final int KEEPALIVE_IDLE = 60;
    private static final int KEEPALIVE_INTERVAL = 10;
    private static final int KEEPALIVE_PROBES = 6;

    /** The fastest that works here. */
    public static Transport best() {
        return Stream.of(values()).filter(Transport::available).findFirst().orElseThrow();
    }

    /** Whether it works here. */
    public boolean available() {
        return switch (this) {
            case EPOLL -> Epoll.isAvailable();
            case KQUEUE -> KQueue.isAvailable();
            case NIO -> true;
        };
    }

    /** Starts event loops. */
    public EventLoopGroup group(int threads, String name) {
        IoHandlerFactory handlers = switch (this) {
            case EPOLL -> EpollIoHandler.newFactory();
            case KQUEUE -> KQueueIoHandler.newFactory();
            case NIO -> NioIoHandler.newFactory();
        };
        return new MultiThreadIoEventLoopGroup(threads, new DefaultThreadFactory(name, true), handlers);
    }

    /**
     * Binds a listener.
     *
     * @throws IOException with a sentence that gives the cause
     */
    public Channel listen(ServerBootstrap bootstrap, Address address) throws IOException {
        try {
            if (address instanceof Address.Tcp tcp) {
                InetSocketAddress local = new InetSocketAddress(InetAddress.getByName(tcp.host()), tcp.port());
                return bind(bootstrap.channelFactory((ChannelFactory<ServerChannel>) this::tcpListener), local);
            }
            Path path = ((Address.Unix) address).path();
            removeStale(path);
            Channel channel =
                    bind(bootstrap.channelFactory((ChannelFactory<ServerChannel>) this::unixListener), unix(path));
            // As with PostgreSQL's own socket, the directory decides who may connect.
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
            return channel;
        } catch (IOException e) {
            throw new IOException("cannot listen on " + address + ": " + Causes.describe(e), e);
        }
    }

    Channel client(SocketAddress remote) {
        boolean tcp = remote instanceof InetSocketAddress;
        return switch (this) {
            case EPOLL -> tcp ? new EpollSocketChannel() : new EpollDomainSocketChannel();
            case KQUEUE -> tcp ? new KQueueSocketChannel() : new KQueueDomainSocketChannel();
            case NIO -> tcp ? new NioSocketChannel() : new NioDomainSocketChannel();
        };
    }

    SocketAddress unix(Path path) {
        return this == NIO ? UnixDomainSocketAddress.of(path) : new DomainSocketAddress(path.toString());
    }

    void keepAlive(SocketChannel channel) {
        channel.config().setKeepAlive(true);
        List<ChannelOption<Integer>> options = switch (this) {
            case EPOLL ->
                List.of(
                        EpollChannelOption.TCP_KEEPIDLE,
                        EpollChannelOption.TCP_KEEPINTVL,
                        EpollChannelOption.TCP_KEEPCNT);
            // kqueue has no such options and ignores them, which leaves the system's times.
            case KQUEUE, NIO ->
                List.of(
                        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE),
                        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL),
                        NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPCOUNT));
        };
        channel.config().setOption(options.get(0), KEEPALIVE_IDLE);
        channel.config().setOption(options.get(1), KEEPALIVE_INTERVAL);
        channel.config().setOption(options.get(2), KEEPALIVE_PROBES);
    }

    private ServerChannel tcpListener() {
        return switch (this) {
            case EPOLL -> new EpollServerSocketChannel();
            case KQUEUE -> new KQueueServerSocketChannel();
            case NIO -> new NioServerSocketChannel();
        };
    }

    private ServerChannel unixListener() {
        return switch (this) {
            case EPOLL -> new EpollServerDomainSocketChannel();
            case KQUEUE -> new KQueueServerDomainSocketChannel();
            case NIO -> new NioServerDomainSocketChannel();
        };
    }

    private static Channel bind(ServerBootstrap bootstrap, SocketAddress address) throws IOException {
        ChannelFuture bound = bootstrap.bind(address).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause());
        }
        return bound.channel();
    }

    /** The native transports delete whatever is at the path, so first make sure that it is a socket nobody serves. */
    private static void removeStale(Path path) throws IOException {
        if (!Files.exists(path)) {
            return;
        }
        if (!Files.readAttributes(path, BasicFileAttributes.class).isOther()) {
            throw new IOException("a file that is no socket is in the way");
        }
        try {
            java.nio.channels.SocketChannel.open(UnixDomainSocketAddress.of(path))
                    .close();
        } catch (ConnectException stale) {
            Files.delete(path);
            return;
        }
        throw new IOException("Address already in use");
    }
}
