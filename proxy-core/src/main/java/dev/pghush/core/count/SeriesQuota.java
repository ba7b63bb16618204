package dev.pghush.core.count;

import dev.pghush.core.internal.memory.ByteQuota;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Charges the heap of some books to a quota: a count for each thread that has one, and a series' meters once. */
final class SeriesQuota {
    /** A count with its series and its place in a ledger. The texts of its labels are shared. */
    private static final int COUNT_BYTES = 160;

    /** A FunctionCounter in Micrometer's registry for Prometheus, as measured. */
    private static final int METER_BYTES = 600;

    /** Its tags, and the figures that are kept of it from one scrape to the next. */
    private static final int READING_BYTES = 350;

    private final ByteQuota quota;
    private final Set<Series> metered = ConcurrentHashMap.newKeySet();

    SeriesQuota(ByteQuota quota) {
        this.quota = quota;
    }

    /** Charges a new count in one of {@link ByteQuota}'s ways to take bytes, and says whether they were there. */
    boolean admit(Series series, BiPredicate<ByteQuota, Long> take) {
        long meters = metered.contains(series) ? 0 : meterBytes(series);
        if (!take.test(quota, COUNT_BYTES + meters)) {
            return false;
        }
        if (meters > 0 && !metered.add(series)) {
            // Another thread has just paid for them.
            quota.give(meters);
        }
        return true;
    }

    /** Charges a new count even if the quota is used up. */
    void force(Series series) {
        quota.force(COUNT_BYTES + (metered.add(series) ? meterBytes(series) : 0));
    }

    void releaseCounts(int counts) {
        quota.give((long) counts * COUNT_BYTES);
    }

    void releaseMeters(Predicate<Series> ended) {
        metered.stream().filter(ended).toList().forEach(series -> {
            if (metered.remove(series)) {
                quota.give(meterBytes(series));
            }
        });
    }

    private static long meterBytes(Series series) {
        return READING_BYTES + (long) METER_BYTES * series.measure().counters().size();
    }
}
