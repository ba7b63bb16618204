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
    private final IoLoop loop;
    private final Session session;
    private final Leg client;
    private final Leg upstream;
    private final SocketAddress upstreamAddress;
    private final Runnable wake;
    private final FloodPacer pacer = new FloodPacer();

    /** Whether the upstream is left unread until a timer has run. */
    private boolean paused;

    /** What has come from the upstream since its socket was last empty. */
    private int backlog;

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
        } else if (suppressed && count > size * 7 / 8) {
            backlog = Math.min(FloodPacer.BACKLOG_BYTES, backlog + count);
        } else if (count > 0) {
            long nanos = pacer.pauseAfter(
                    session.statementNumber(), suppressed, client.sent() > sentBefore, backlog + count, now);
            backlog = 0;
            if (nanos > 0) {
                pause(nanos);
            }
        }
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
