package dev.pghush.core.count;

import dev.pghush.core.internal.count.SharedBooks;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** The ledgers of all threads. Their series together keep to a share of the heap. */
public final class Books {
    static {
        SharedBooks.install(Books::new, Books::release);
    }

    private final ByteQuota room;
    private final List<Ledger> ledgers = new CopyOnWriteArrayList<>();

    @SuppressWarnings("ThreadLocalUsage") // A ledger belongs to a thread and to these books.
    private final ThreadLocal<Ledger> own;

    /** Makes empty books. */
    public Books() {
        this(new ByteQuota(HeapShares.SERIES));
    }

    /** Makes books that share their room with those of other routes. This form is no API. */
    public Books(ByteQuota room) {
        this.room = room;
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
        ledgers.forEach(ledger -> ledger.retire(names));
    }

    /** The sums over all threads. They are exact once traffic is at rest. */
    public Map<Series, Count> totals() {
        Map<Series, Count> totals = new HashMap<>();
        for (Ledger ledger : ledgers) {
            ledger.forEach((series, count) ->
                    totals.computeIfAbsent(series, key -> new Count()).add(count.events(), count.bytes()));
        }
        return totals;
    }

    /** The sum of a measure over all threads and all labels. */
    public Count total(Measure measure) {
        Count total = new Count();
        for (Ledger ledger : ledgers) {
            ledger.forEach((series, count) -> {
                if (series.measure() == measure) {
                    total.add(count.events(), count.bytes());
                }
            });
        }
        return total;
    }

    /** Gives their room back, once nothing more is counted in them. This is no API. */
    public void release() {
        ledgers.forEach(Ledger::release);
    }

    private Ledger newLedger() {
        Ledger ledger = new Ledger(room);
        ledgers.add(ledger);
        return ledger;
    }
}
