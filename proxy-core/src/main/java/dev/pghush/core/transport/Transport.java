package dev.pghush.core.transport;

import dev.pghush.core.internal.socket.Binding;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerDomainSocketChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.stream.Stream;

/**
 * A way to do socket I/O, fastest first. io_uring is not among them: in Netty 4.2.21 an event loop of that
 * kind now and then corrupts the native heap as it shuts down.
 */
public enum Transport {
    EPOLL,
    KQUEUE,
    NIO;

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
        return Binding.bind(
                address,
                false,
                local -> local instanceof UnixDomainSocketAddress unix
                        ? bind(
                                bootstrap,
                                this::unixListener,
                                this == NIO
                                        ? unix
                                        : new DomainSocketAddress(unix.getPath().toString()))
                        : bind(bootstrap, this::tcpListener, local));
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

    private static Channel bind(ServerBootstrap bootstrap, ChannelFactory<ServerChannel> kind, SocketAddress address)
            throws IOException {
        ChannelFuture bound = bootstrap.channelFactory(kind).bind(address).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(bound.cause());
        }
        return bound.channel();
    }
}
