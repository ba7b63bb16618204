package dev.pghush.rules.internal.tally;

import static dev.pghush.rules.internal.tally.SiteDetails.STEPS;
import static dev.pghush.rules.internal.tally.SiteDetails.STEP_SECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.stream.LongStream;

/** Bytes in each of the latest steps of time, in a ring. One thread adds to it; any thread may read it, a moment late. */
final class History {
    static final int HEAP_BYTES = 64 + STEPS * Integer.BYTES;

    private static final long STEP = SECONDS.toNanos(STEP_SECONDS);

    private final int[] ring = new int[STEPS];

    /** The number of the latest step that has bytes. All histories of a process begin their steps at the same times. */
    private long latest;

    History(long now) {
        latest = Math.floorDiv(now, STEP);
    }

    void add(int bytes, long now) {
        long step = Math.floorDiv(now, STEP);
        for (long skipped = Math.max(latest, step - STEPS); skipped < step; skipped++) {
            ring[Math.floorMod(skipped + 1, STEPS)] = 0;
        }
        latest = Math.max(latest, step);
        int index = Math.floorMod(latest, STEPS);
        ring[index] = (int) Math.min(Integer.MAX_VALUE, (long) ring[index] + bytes);
    }

    /** The bytes of each step, the present one first. */
    List<Long> steps(long now) {
        long present = Math.floorDiv(now, STEP);
        return LongStream.range(0, STEPS)
                .map(age -> present - age)
                .mapToObj(step -> step > latest || step <= latest - STEPS ? 0L : ring[Math.floorMod(step, STEPS)])
                .toList();
    }
}
