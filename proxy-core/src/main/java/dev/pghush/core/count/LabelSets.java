package dev.pghush.core.count;

import dev.pghush.core.internal.memory.HeapShares;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Bounds the combinations of label values that come from traffic: the first so many keep their names. */
public final class LabelSets {
    /** The value of each label of a combination past the limit. */
    public static final String OTHER = "_other";

    /** A combination's names, its account on each loop, and its first few series with their meters. */
    private static final int SET_BYTES = 8192;

    private final Set<List<String>> admitted = ConcurrentHashMap.newKeySet();
    private final AtomicInteger places;

    /** Admits this many combinations, or fewer in a small heap. */
    public LabelSets(int limit) {
        places = new AtomicInteger(HeapShares.fit(HeapShares.SERIES, SET_BYTES, limit));
    }

    /** Whether this combination may be used, now and from now on. */
    public boolean admit(String first, String second) {
        List<String> set = List.of(first, second);
        if (admitted.contains(set)) {
            return true;
        }
        if (places.getAndUpdate(left -> Math.max(0, left - 1)) == 0) {
            return admitted.contains(set);
        }
        if (!admitted.add(set)) {
            places.incrementAndGet();
        }
        return true;
    }
}
