package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.session.Session;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import io.netty.buffer.ByteBuf;
import java.net.SocketAddress;
import javax.net.ssl.SSLException;

/**
 * Moves a session's bytes between its two legs, one read in each direction at a time. A side is read only when the other
 * has taken all that came before, so no more than one read is ever kept for it.
 */
final class ReadCycle {
    /** Behind a read of this size, more may wait: in the socket, or in the server's if the window was full. */
    private static final int LONG_READ = 4 * 1024;

    /** An answer of this size takes several reads from a small receive buffer. */
    private static final int LONG_ANSWER = 16 * 1024;

    private final IoLoop loop;
    private final Session session;
    private final Leg client;
    private final Leg upstream;
    private final SocketAddress upstreamAddress;
    private final Runnable wake;
    private final FloodPacer pacer = new FloodPacer();

    /** Whether the upstream is left unread until a timer has run. */
    private boolean paused;

    /** What has come from the upstream since nothing more seemed to wait. */
    private int backlog;

    /** What has come of the answer at hand. */
    private long answerBytes;

    /** {@code wake} runs when a pause is over. */
    ReadCycle(IoLoop loop, Session session, Leg client, Connector.Reached server, Runnable wake) {
        this.loop = loop;
        this.session = session;
        this.client = client;
        this.upstream = server.leg();
        this.upstreamAddress = server.address();
        this.wake = wake;
    }

    Leg upstream() {
        return upstream;
    }

    SocketAddress upstreamAddress() {
        return upstreamAddress;
    }

    /** Whether all that a peer will ever send has been passed on. */
    static boolean exhausted(Leg leg) {
        return leg.inputEnded() && leg.unreadBytes() == 0;
    }

    void readClient() throws SSLException {
        int size = session.takesClientBytes() ? readSize(client, upstream) : 0;
        ByteBuf bytes = size > 0 ? client.read(size) : null;
        if (bytes != null && bytes.isReadable()) {
            session.fromClient(bytes.retain(), loop.now());
        }
    }

    void readUpstream() throws SSLException {
        int size = paused ? 0 : readSize(upstream, client);
        if (size == 0) {
            return;
        }
        ByteBuf bytes = upstream.read(size);
        int count = bytes.readableBytes();
        long now = loop.now();
        long sentBefore = client.sent();
        boolean suppressed = session.takeTurn(bytes, now) > 0;
        if (bytes.isReadable()) {
            // The turn is over. The rest comes after the loop's other sockets.
            upstream.putBack(bytes);
            pause(0);
            return;
        }
        boolean moreWaits = count >= Math.min(LONG_READ, size * 7 / 8) && session.awaitsAnswer();
        backlog = Math.min(FloodPacer.BACKLOG_BYTES, backlog + count);
        sizeBuffer(count, suppressed);
        if (count > 0 && !(suppressed && moreWaits)) {
            long nanos =
                    pacer.pauseAfter(session.statementNumber(), suppressed, client.sent() > sentBefore, backlog, now);
            if (nanos > 0) {
                pause(nanos);
            }
        }
        backlog = moreWaits ? backlog : 0;
    }

    /** A small receive buffer pays only in a long flood. Any other long answer shows that the session needs the usual one. */
    private void sizeBuffer(int count, boolean suppressed) {
        answerBytes += count;
        boolean over = !session.awaitsAnswer();
        if (answerBytes < FloodPacer.BACKLOG_BYTES
                ? over && answerBytes >= LONG_ANSWER
                : !suppressed && backlog == FloodPacer.BACKLOG_BYTES) {
            upstream.growBuffer();
        }
        answerBytes = over ? 0 : answerBytes;
    }

    /** How much may be read from one leg for another just now, or 0. */
    private int readSize(Leg from, Leg to) {
        if (!(from.readable() || from.unreadBytes() > 0) || to.blocked()) {
            return 0;
        }
        int size = loop.budget().readSize();
        // When memory is short, bytes stay in the sender's socket until the receiver is sure to take them.
        return size > Budget.TIGHT_READ || to.confirmRoom() ? size : 0;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A relay that has closed in the meantime ignores it.
    private void pause(long nanos) {
        paused = true;
        upstream.ignoreInput();
        loop.after(nanos, () -> {
            paused = false;
            wake.run();
        });
    }
}
