package dev.pghush.core.internal.socket;

import io.netty.channel.EventLoop;
import java.io.IOException;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A listening socket. It is {@link Socket#READABLE} while a connection waits, and otherwise behaves as a socket. */
public interface Listener {
    /** See {@link Socket#watch}. */
    void watch(EventLoop loop, IntConsumer events);

    /** See {@link Socket#want}. */
    void want(boolean readable, boolean writable);

    /** The next connection, which any loop may watch, or null if none waits. */
    @Nullable
    Socket accept() throws IOException;

    /** The TCP port. A Unix socket has none. */
    int port();

    /** Leaves new connections to the other listeners of a shared port, as far as the system can. */
    default void turnAway() throws IOException {}

    /** Stops listening. */
    void close();
}
