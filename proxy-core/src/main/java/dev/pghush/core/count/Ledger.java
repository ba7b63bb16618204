package dev.pghush.core.count;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The counts of one thread. A hot path looks its counts up once and keeps them. */
public final class Ledger {
    private final Map<Series, Count> counts = new ConcurrentHashMap<>();

    Ledger() {}

    /** The count for a measure and the values of its labels. */
    public Count count(Measure measure, String... values) {
        return counts.computeIfAbsent(new Series(measure, List.of(values)), series -> new Count());
    }

    Map<Series, Count> counts() {
        return counts;
    }
}
