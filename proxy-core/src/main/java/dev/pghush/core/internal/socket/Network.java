package dev.pghush.core.internal.socket;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;

/** Makes the sockets for one kind of event loop. An address is a resolved one of the JDK's, for TCP or Unix. */
public interface Network {
    // TCP keepalive finds a peer that died on an idle connection within two minutes.
    int KEEPALIVE_IDLE_SECONDS = 60;
    int KEEPALIVE_INTERVAL_SECONDS = 10;
    int KEEPALIVE_PROBES = 5;

    /** For loops with Netty's epoll handler. */
    static Network epoll() {
        return new EpollNetwork(
                Duration.ofSeconds(KEEPALIVE_IDLE_SECONDS + KEEPALIVE_PROBES * KEEPALIVE_INTERVAL_SECONDS),
                SocketMemory.ofThisProcess());
    }

    /** For loops with Netty's NIO handler. Its sockets never tell {@link Socket#HUNG_UP} or {@link Socket#GONE}. */
    static Network nio() {
        return new NioNetwork();
    }

    /** Binds an address. If it is {@code shared}, another process of this user may bind it too. */
    Listener listen(SocketAddress address, boolean shared) throws IOException;

    /** Begins to connect. */
    Socket connect(SocketAddress address) throws IOException;
}
