package dev.pghush.rules.internal.tally;

import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * The share of the bytes that the rules take from the latest notices: those of the last one or two seconds in which any
 * came. So it follows a change of the rules at once, which the share since the start does not.
 */
final class RecentCut {
    private static final long WINDOW = SECONDS.toNanos(1);

    private long windowStart;
    private long bytes;
    private long suppressed;
    private long suppressible;

    // The part of those three that came in the previous window.
    private long olderBytes;
    private long olderSuppressed;
    private long olderSuppressible;

    RecentCut(long now) {
        windowStart = now;
    }

    void add(int size, int suppressedBytes, int suppressibleBytes, long now) {
        if (now - windowStart >= WINDOW) {
            boolean adjacent = now - windowStart < 2 * WINDOW;
            bytes = olderBytes = adjacent ? bytes - olderBytes : 0;
            suppressed = olderSuppressed = adjacent ? suppressed - olderSuppressed : 0;
            suppressible = olderSuppressible = adjacent ? suppressible - olderSuppressible : 0;
            windowStart = now;
        }
        bytes += size;
        suppressed += suppressedBytes;
        suppressible += suppressibleBytes;
    }

    double suppressedShare() {
        return share(suppressed);
    }

    double suppressibleShare() {
        return share(suppressible);
    }

    /** Another thread may read the two figures a moment apart. */
    private double share(long part) {
        return Math.min(1, (double) part / Math.max(1, bytes));
    }
}
