package dev.pghush.core.internal.socket;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.channel.unix.FileDescriptor;
import java.io.IOException;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A descriptor in a loop's epoll set. It turns epoll's events into those of a {@link Socket}. */
class EpollHandle implements EpollIoHandle {
    private static final int IN = EpollIoOps.EPOLLIN.value();
    private static final int OUT = EpollIoOps.EPOLLOUT.value();
    private static final int RDHUP = EpollIoOps.EPOLLRDHUP.value();
    private static final int EDGE = EpollIoOps.EPOLLET.value();

    /** EPOLLERR and EPOLLHUP, for which Netty has no name. They come whether they are wanted or not. */
    private static final int BROKEN = EpollIoOps.EPOLLERR.value() | 0x10;

    final LinuxSocket socket;

    private @Nullable EventLoop loop;
    private @Nullable IoRegistration registration;
    private IntConsumer events = happened -> {};
    private int wanted;
    private int told;
    private boolean closed;

    EpollHandle(LinuxSocket socket) {
        this.socket = socket;
    }

    public final void watch(EventLoop by, IntConsumer listener) {
        events = listener;
        if (loop == null) {
            loop = by;
            registration =
                    ((IoEventLoop) by).register(this).syncUninterruptibly().getNow();
        }
    }

    public final void want(boolean readable, boolean writable) {
        // A reader finds the end by reading. With nothing wanted, a hang-up must come once rather than in every round.
        int ops = (readable ? IN : (told & Socket.HUNG_UP) == 0 ? RDHUP : 0)
                | (writable ? OUT : 0)
                | (readable || writable ? 0 : EDGE);
        if (ops != wanted && !closed) {
            wanted = ops;
            requireNonNull(registration).submit(EpollIoOps.valueOf(ops));
        }
    }

    @Override
    public final void handle(IoRegistration ignored, IoEvent event) {
        if (closed) {
            return;
        }
        int ops = ((EpollIoEvent) event).ops().value();
        int happened = ((ops & IN) != 0 ? Socket.READABLE : 0) | ((ops & OUT) != 0 ? Socket.WRITABLE : 0);
        if ((ops & (RDHUP | BROKEN)) != 0) {
            int ending = Socket.HUNG_UP | ((ops & BROKEN) != 0 ? Socket.GONE : 0);
            happened |= Socket.READABLE | ((ops & BROKEN) != 0 ? Socket.WRITABLE : 0) | (ending & ~told);
            told |= ending;
        }
        events.accept(happened);
    }

    @Override
    public final FileDescriptor fd() {
        return socket;
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (loop == null || loop.isShuttingDown()) {
            free();
        } else {
            // The round of events at hand may hold one for this descriptor, which a new socket must not inherit.
            loop.execute(this::free);
        }
    }

    final EventLoop loop() {
        return requireNonNull(loop);
    }

    private void free() {
        try {
            socket.close();
        } catch (IOException e) {
            // Linux frees the descriptor even when it reports an error.
        }
        if (registration != null) {
            registration.cancel();
        }
    }
}
