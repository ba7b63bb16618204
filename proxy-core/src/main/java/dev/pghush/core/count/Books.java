package dev.pghush.core.count;

import dev.pghush.core.internal.count.SharedBooks;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.StampedLock;

/** The ledgers of all threads. Their series together keep to a share of the heap. */
public final class Books {
    static {
        SharedBooks.install(Books::new, Books::release);
    }

    private final SeriesQuota quota;

    /**
     * Held for writing while counts move from one series to another. A reader never takes it, but reads again if that
     * happened meanwhile, so no event loop waits for a reader.
     */
    private final StampedLock moving = new StampedLock();

    private final List<Ledger> ledgers = new CopyOnWriteArrayList<>();

    @SuppressWarnings("ThreadLocalUsage") // A ledger belongs to a thread and to these books.
    private final ThreadLocal<Ledger> own;

    /** Makes empty books. */
    public Books() {
        this(new ByteQuota(HeapShares.SERIES));
    }

    private Books(ByteQuota bytes) {
        quota = new SeriesQuota(bytes);
        own = ThreadLocal.withInitial(this::newLedger);
    }

    /** The calling thread's ledger. */
    public Ledger ledger() {
        return own.get();
    }

    /**
     * Moves the counts of these rules to the rule {@code _other}, so that every sum stays as it is. What is counted for
     * them later goes there too, until the next call.
     */
    public void retire(Set<String> rules) {
        Set<String> names = Set.copyOf(rules);
        long stamp = moving.writeLock();
        try {
            ledgers.forEach(ledger -> ledger.retire(names));
            quota.releaseMeters(series -> series.ofAny(names));
        } finally {
            moving.unlockWrite(stamp);
        }
    }

    /** The sums over all threads. They are exact once traffic is at rest. */
    public Map<Series, Count> totals() {
        while (true) {
            long stamp = moving.tryOptimisticRead();
            Map<Series, Count> totals = new HashMap<>();
            for (Ledger ledger : ledgers) {
                ledger.forEach((series, count) ->
                        totals.computeIfAbsent(series, key -> new Count()).add(count.events(), count.bytes()));
            }
            if (moving.validate(stamp)) {
                return totals;
            }
        }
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

    private void release() {
        ledgers.forEach(Ledger::release);
        quota.releaseMeters(series -> true);
    }

    private Ledger newLedger() {
        Ledger ledger = new Ledger(quota, moving.asWriteLock());
        ledgers.add(ledger);
        return ledger;
    }
}
