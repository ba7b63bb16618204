package dev.pghush.core.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.core.internal.session.Session;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.protocol.StartupPacket;
import io.netty.util.concurrent.Future;
import java.net.SocketAddress;

/** Cancels a session's statement until it is stopped. One request may fall between two statements, or be caught. */
final class RepeatedCancel {
    private static final long GAP_NANOS = MILLISECONDS.toNanos(100);

    private final Upstream upstream;
    private final IoLoop loop;
    private final SocketAddress address;
    private final Session session;

    /** The request that is under way, or the timer for the next. */
    private Future<?> pending;

    RepeatedCancel(Upstream upstream, IoLoop loop, SocketAddress address, Session session) {
        this.upstream = upstream;
        this.loop = loop;
        this.address = address;
        this.session = session;
        // A session that seems idle leaves by itself before the first request is due.
        pending = loop.after(session.awaitsAnswer() ? 0 : GAP_NANOS, this::send);
    }

    void stop() {
        pending.cancel(false);
    }

    private void send() {
        StartupPacket.Cancel request = session.cancelRequest();
        pending = request == null ? loop.executor().newSucceededFuture(null) : upstream.cancel(loop, address, request);
        pending.addListener(landed -> {
            if (!landed.isCancelled()) {
                pending = loop.after(GAP_NANOS, this::send);
            }
        });
    }
}
