package dev.pghush.core.count;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** The ledgers of all threads. */
public final class Books {
    private final List<Ledger> ledgers = new CopyOnWriteArrayList<>();

    @SuppressWarnings("ThreadLocalUsage") // A ledger belongs to a thread and to these books.
    private final ThreadLocal<Ledger> own = ThreadLocal.withInitial(() -> {
        Ledger ledger = new Ledger();
        ledgers.add(ledger);
        return ledger;
    });

    /** The calling thread's ledger. */
    public Ledger ledger() {
        return own.get();
    }

    /** The sums over all threads. They are exact once traffic is at rest. */
    public Map<Series, Count> totals() {
        Map<Series, Count> totals = new HashMap<>();
        for (Ledger ledger : ledgers) {
            ledger.counts()
                    .forEach((series, count) ->
                            totals.computeIfAbsent(series, key -> new Count()).add(count.events(), count.bytes()));
        }
        return totals;
    }

    /** The sum of a measure over all threads and all labels. */
    public Count total(Measure measure) {
        Count total = new Count();
        totals().forEach((series, count) -> {
            if (series.measure() == measure) {
                total.add(count.events(), count.bytes());
            }
        });
        return total;
    }
}
