package dev.pghush.core.internal.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Says how long to leave a flooding upstream unread. PostgreSQL writes each notice on its own, and a reader that is
 * always waiting makes it pay for a wake-up each time. A pause lets the kernel gather them instead. It also delays
 * whatever follows the flood, so it is a small part of the flood's age.
 */
final class FloodPacer {
    private static final long MAX_PAUSE = MILLISECONDS.toNanos(4);
    private static final long MIN_PAUSE = MICROSECONDS.toNanos(100);
    private static final int AGE_PER_PAUSE = 16;

    /** So much was waiting that a longer pause would fill the socket's buffer and stall the server. */
    static final int BACKLOG_BYTES = 384 * 1024;

    private long statement = -1;
    private long floodStart;

    /**
     * The pause in nanoseconds after a cycle of reads, or 0 for none.
     *
     * @param suppressed whether the cycle had suppressed notices
     * @param forwarded whether anything of it went to the client
     */
    long pauseAfter(long statementNumber, boolean suppressed, boolean forwarded, int bytes, long now) {
        if (!suppressed) {
            statement = -1;
            return 0;
        }
        if (statement != statementNumber) {
            statement = statementNumber;
            floodStart = now;
        }
        long pause = Math.min(MAX_PAUSE, (now - floodStart) / AGE_PER_PAUSE);
        return forwarded || bytes >= BACKLOG_BYTES || pause < MIN_PAUSE ? 0 : pause;
    }
}
