package dev.pghush.core.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shares out the sockets. A session takes two. A connection that is not yet a session takes one, and the oldest of those
 * gives way when they run short, so that stalled handshakes cannot keep out a cancel request or a new session.
 */
final class Admission {
    /** Sockets that sessions may never take, so that there is room to refuse and to cancel. */
    private static final int RESERVE = 64;

    private static final int MAX_HANDSHAKES = 4096;

    private final Set<ClientConnection> handshakes = new LinkedHashSet<>();
    private final long descriptors;
    private final int limit;
    private int sessions;
    private boolean draining;

    Admission(int connections, long descriptors) {
        this.descriptors = descriptors;
        this.limit = (int) Math.max(1, Math.min(connections, (descriptors - RESERVE) / 2));
    }

    int limit() {
        return limit;
    }

    synchronized int sessions() {
        return sessions;
    }

    /** Notes a new connection, and returns the one that must give way to it, if any. */
    synchronized @Nullable ClientConnection accepted(ClientConnection connection) {
        handshakes.add(connection);
        long room = Math.max(RESERVE / 4, Math.min(MAX_HANDSHAKES, descriptors - 2L * sessions - RESERVE / 2));
        if (handshakes.size() <= room) {
            return null;
        }
        ClientConnection oldest = handshakes.iterator().next();
        handshakes.remove(oldest);
        return oldest;
    }

    synchronized void beginSession(ClientConnection connection) {
        if (draining) {
            throw new Refusal(CloseReason.SHUTDOWN, SqlState.CANNOT_CONNECT_NOW, "the proxy is shutting down");
        }
        if (sessions >= limit) {
            throw new Refusal(
                    CloseReason.CONNECTION_LIMIT,
                    SqlState.TOO_MANY_CONNECTIONS,
                    "too many connections: the proxy is at its limit of " + limit + " (limits.connections)");
        }
        handshakes.remove(connection);
        sessions++;
    }

    synchronized void closed(ClientConnection connection, boolean session) {
        handshakes.remove(connection);
        if (session && --sessions == 0) {
            notifyAll();
        }
    }

    synchronized void drain() {
        draining = true;
    }

    /** Waits until no session is left, and returns whether that came in time. */
    synchronized boolean awaitNoSessions(Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (sessions > 0 && deadline - System.nanoTime() > 0) {
            NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return sessions == 0;
    }
}
