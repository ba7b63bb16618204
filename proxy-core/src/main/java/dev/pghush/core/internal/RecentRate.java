package dev.pghush.core.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/** Bytes a second over about the last ten seconds. One thread adds to it; any thread may read it, a moment late. */
public final class RecentRate {
    private static final long WINDOW = SECONDS.toNanos(10);

    private long windowStart;
    private long windowBytes;
    private long previousWindowBytes;

    /** Adds bytes, at a time in nanoseconds. */
    public void add(long bytes, long now) {
        if (windowBytes == 0) {
            windowStart = now;
        } else if (now - windowStart >= WINDOW) {
            long windows = (now - windowStart) / WINDOW;
            previousWindowBytes = windows == 1 ? windowBytes : 0;
            windowBytes = 0;
            windowStart += windows * WINDOW;
        }
        windowBytes += bytes;
    }

    /** The rate at a time. Each of the two windows counts by the share of it that lies within the last ten seconds. */
    public double perSecond(long now) {
        double age = (double) (now - windowStart) / WINDOW;
        return (previousWindowBytes * clamp(1 - age) + windowBytes * clamp(2 - age)) / NANOSECONDS.toSeconds(WINDOW);
    }

    private static double clamp(double share) {
        return Math.max(0, Math.min(1, share));
    }
}
