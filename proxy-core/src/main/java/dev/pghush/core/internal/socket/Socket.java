package dev.pghush.core.internal.socket;

import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A stream socket that never blocks. Once it is watched, only that loop's thread may use it. */
public interface Socket {
    /** An event: a read would give bytes, the end or an error. */
    int READABLE = 1;

    /** An event: a write would take bytes or fail. */
    int WRITABLE = 2;

    /** An event: the peer has ended its output. It comes once, without a read, and not on every {@link Network}. */
    int HUNG_UP = 4;

    /** An event: the peer takes no more input. It comes once, without a write, and not on every {@link Network}. */
    int GONE = 8;

    /** Says who hears of events from now on. The loop must always be the same. */
    void watch(EventLoop loop, IntConsumer events);

    /** Asks for {@link #READABLE} and {@link #WRITABLE}, which come again and again for as long as they hold. */
    void want(boolean readable, boolean writable);

    /** Holds {@link #READABLE} back until so many bytes wait, or the end does if the network can tell. Usually that is 1. */
    void readableAt(int bytes) throws IOException;

    /** Lets the system hold as much unsent as it would for any program, so that it can deliver that after a close. */
    void widen();

    /** Completes a connection once it is {@link #WRITABLE}, and returns false if it is still under way. */
    boolean finishConnect() throws IOException;

    /** Appends at most so many bytes to a direct buffer, and returns how many came, or -1 at the end. */
    int read(ByteBuf into, int max) throws IOException;

    /** Takes from a direct buffer as much as there is room for. */
    void write(ByteBuf bytes) throws IOException;

    /**
     * Whether the system may still hold written bytes that the peer has had no room for.
     *
     * @param answerBytes how many were written since the peer's latest input, for a socket that cannot ask the system
     */
    boolean holdsOutput(long answerBytes);

    /** Ends the output behind what has been written. */
    void shutdownOutput() throws IOException;

    /** The peer's address, or null on a Unix socket. */
    @Nullable
    InetAddress peer();

    /** Whether the peer is known to be a process of this process's user, or of root. It takes a few milliseconds. */
    default boolean fromThisUser() {
        return false;
    }

    /** Closes. The system goes on delivering what has been written, unless there is unread input. */
    void close();

    /** Closes so that the peer's next write fails. */
    void reset();
}
