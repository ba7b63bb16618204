package dev.pghush.core.internal.transport;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Shares out the sockets, and the memory that connections take by being open. A session takes two sockets. A connection
 * that is not yet a session takes one, and the oldest of those gives way when sockets or memory run short, so that
 * stalled handshakes cannot keep out a cancel request or a new session.
 */
final class Admission {
    // What sessions may never take, so that there is room to refuse and to cancel.
    private static final int RESERVE = 64;
    private static final Weight RESERVED_MEMORY = new Weight(128 * 1024, 1024 * 1024);

    private static final int MAX_HANDSHAKES = 4096;

    private long descriptors;
    private int limit;

    private final Map<ClientConnection, Weight> handshakes = new LinkedHashMap<>();
    private Weight ofHandshakes = Weight.NONE;
    private final Weight memory;
    private Weight leftBySessions;
    private long ofOldRoutes;
    private int sessions;
    private boolean refusing;
    private volatile boolean draining;

    Admission(int connections, long descriptors, Weight memory) {
        this.memory = memory;
        leftBySessions = memory;
        limitTo(connections, descriptors);
    }

    /** Sets the limits. Sessions that are open already stay. */
    synchronized void limitTo(int connections, long sockets) {
        descriptors = sockets;
        limit = (int) Math.max(1, Math.min(connections, (sockets - RESERVE) / 2));
    }

    /** Sets how much of the heap is taken by routes that live on only for their sessions. */
    synchronized void chargeOldRoutes(long bytes) {
        leftBySessions = leftBySessions.minus(new Weight(bytes - ofOldRoutes, 0));
        ofOldRoutes = bytes;
    }

    /** How much they may take. A quarter is always left for sessions. */
    synchronized long roomForOldRoutes() {
        return Math.min(memory.heap() * 3 / 4, ofOldRoutes + Math.max(0, leftBySessions.heap()));
    }

    /** How many sessions there may be, if the further ones weigh so much each. */
    synchronized int limit(Weight each) {
        return (int)
                Math.min(limit, sessions + leftBySessions.minus(RESERVED_MEMORY).holds(each));
    }

    synchronized int sessions() {
        return sessions;
    }

    /** Notes a new connection, or that one has grown, and returns those that must give way to it. */
    synchronized List<ClientConnection> handshake(ClientConnection connection, Weight more) {
        handshakes.merge(connection, more, Weight::plus);
        ofHandshakes = ofHandshakes.plus(more);
        long room = Math.max(RESERVE / 4, Math.min(MAX_HANDSHAKES, descriptors - 2L * sessions - RESERVE / 2));
        List<ClientConnection> displaced = new ArrayList<>(0);
        while (handshakes.size() > room
                || (handshakes.size() > 1 && leftBySessions.minus(ofHandshakes).overdrawn())) {
            ClientConnection oldest = handshakes.keySet().iterator().next();
            endHandshake(oldest);
            displaced.add(oldest);
        }
        return displaced;
    }

    synchronized void endHandshake(ClientConnection connection) {
        ofHandshakes = ofHandshakes.minus(requireNonNullElse(handshakes.remove(connection), Weight.NONE));
        if (sessions == 0 && handshakes.isEmpty()) {
            notifyAll();
        }
    }

    synchronized void beginSession(ClientConnection connection, Weight weight) {
        if (refusing) {
            throw new Refusal(CloseReason.SHUTDOWN, SqlState.CANNOT_CONNECT_NOW, "the proxy is shutting down");
        } else if (sessions >= limit) {
            throw tooMany("the proxy is at its limit of " + limit + " (limits.connections)");
        } else if (sessions >= limit(weight)) {
            throw tooMany("the proxy's memory is full with " + sessions + " sessions; give it more memory");
        }
        endHandshake(connection);
        leftBySessions = leftBySessions.minus(weight);
        sessions++;
    }

    synchronized void sessionGrew(Weight more) {
        leftBySessions = leftBySessions.minus(more);
    }

    synchronized void endSession(Weight weight) {
        leftBySessions = leftBySessions.plus(weight);
        if (--sessions == 0) {
            notifyAll();
        }
    }

    synchronized void refuse() {
        refusing = true;
    }

    /** Asks each session to end as soon as it is at rest. */
    void drain() {
        draining = true;
    }

    boolean draining() {
        return draining;
    }

    /** Waits until no session is left or about to begin, and returns whether that came in time. */
    synchronized boolean awaitNoSessions(Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while ((sessions > 0 || (!refusing && !handshakes.isEmpty())) && deadline - System.nanoTime() > 0) {
            NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        return sessions == 0;
    }

    static Refusal tooMany(String why) {
        return new Refusal(CloseReason.CONNECTION_LIMIT, SqlState.TOO_MANY_CONNECTIONS, "too many connections: " + why);
    }
}
