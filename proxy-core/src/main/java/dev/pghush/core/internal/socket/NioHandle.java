package dev.pghush.core.internal.socket;

import static java.util.Objects.requireNonNull;

import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A channel in a loop's selector. It turns the selector's events into those of a {@link Socket}. */
class NioHandle implements NioIoHandle {
    private final SelectableChannel channel;
    private @Nullable IoRegistration registration;
    private @Nullable EventLoop loop;
    private IntConsumer events = happened -> {};
    private int wanted;

    NioHandle(SelectableChannel channel) {
        this.channel = channel;
    }

    public final void watch(EventLoop loop, IntConsumer listener) {
        events = listener;
        if (registration == null) {
            this.loop = loop;
            registration =
                    ((IoEventLoop) loop).register(this).syncUninterruptibly().getNow();
        }
    }

    @Override
    public final void handle(IoRegistration ignored, IoEvent event) {
        int ops = ((NioIoEvent) event).ops().value();
        if (channel.isOpen()) {
            events.accept(((ops & (SelectionKey.OP_READ | SelectionKey.OP_ACCEPT)) != 0 && enoughWaits()
                            ? Socket.READABLE
                            : 0)
                    | ((ops & (SelectionKey.OP_WRITE | SelectionKey.OP_CONNECT)) != 0 ? Socket.WRITABLE : 0));
        }
    }

    @Override
    public final SelectableChannel selectableChannel() {
        return channel;
    }

    @Override
    public final void close() {
        try {
            channel.close();
        } catch (IOException e) {
            // The descriptor is freed all the same.
        }
        if (registration != null) {
            registration.cancel();
        }
    }

    /** Whether to pass on that the channel is readable. */
    boolean enoughWaits() {
        return true;
    }

    final EventLoop loop() {
        return requireNonNull(loop);
    }

    final void select(int ops) {
        if (ops != wanted && channel.isOpen()) {
            wanted = ops;
            requireNonNull(registration).submit(NioIoOps.valueOf(ops));
        }
    }
}
