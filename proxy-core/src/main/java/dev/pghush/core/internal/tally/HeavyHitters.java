package dev.pghush.core.internal.tally;

import static java.util.Objects.requireNonNull;

import io.netty.util.collection.LongObjectHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The heaviest tallies of one thread, by the Space-Saving algorithm of Metwally, Agrawal and El Abbadi. When the table is
 * full, a new tally replaces the lightest one and inherits its weight, since its key may have been here before and sent
 * that much. A tally's weight is what it inherited plus the bytes that were counted for it.
 *
 * <p>The invariant: what a key in the table has truly sent lies between its counted bytes and its weight, and a key
 * outside has sent at most the {@link #floor}. The weights add up to all bytes seen, so the floor is at most that total
 * divided by the capacity. With 1,024 places, any key with more than 0.1% of the bytes is in the table.
 *
 * <p>One thread writes. Any thread may read, without a lock and a moment late.
 */
public final class HeavyHitters<T extends HeavyHitters.Tally> {
    /** The running counts of one key. The table keeps the bytes, and a subclass adds what else it counts. */
    public abstract static class Tally {
        private long key;
        private long inherited;
        private long bytes;
        private int heapIndex;

        /** The bytes that were counted since it came into the table. */
        public final long bytes() {
            return bytes;
        }

        /** How many more its key may have sent before that. */
        public final long errorBytes() {
            return inherited;
        }

        /** Gives back what it holds, as it leaves the table. */
        protected void evicted() {}

        private long weight() {
            return inherited + bytes;
        }
    }

    private final LongObjectHashMap<T> byKey = new LongObjectHashMap<>();

    /** A binary heap with the lightest tally first. */
    private final @Nullable Tally[] heap;

    /** Makes a table with so many places. */
    public HeavyHitters(int capacity) {
        heap = new Tally[capacity];
    }

    /** The tally of a key, if the table has one. It stays in the table at least until the next {@link #admit}. */
    public @Nullable T find(long key) {
        return byKey.get(key);
    }

    /** Takes in a new tally, for a key that the table does not have. */
    public void admit(long key, T tally) {
        Tally fresh = tally;
        fresh.key = key;
        fresh.inherited = floor();
        int index = 0;
        if (byKey.size() == heap.length) {
            byKey.remove(at(0).key);
            at(0).evicted();
        } else {
            for (index = byKey.size(); index > 0; index = (index - 1) / 2) {
                place(at((index - 1) / 2), index);
            }
        }
        place(fresh, index);
        byKey.put(key, tally);
    }

    /** Counts bytes for a tally that is in the table. */
    public void add(T tally, long bytes) {
        Tally grown = tally;
        grown.bytes += bytes;
        int size = byKey.size();
        for (int child = 2 * grown.heapIndex + 1; child < size; child = 2 * child + 1) {
            if (child + 1 < size && at(child + 1).weight() < at(child).weight()) {
                child++;
            }
            if (at(child).weight() >= grown.weight()) {
                break;
            }
            place(at(child), grown.heapIndex);
            place(grown, child);
        }
    }

    /** Lets bytes weigh that are still on their way. A negative number takes them back, just before they are added. */
    public void expect(T tally, long bytes) {
        Tally grown = tally;
        grown.inherited += bytes;
        add(tally, 0);
    }

    /** The most that a key outside the table can have sent. */
    public long floor() {
        Tally lightest = heap[0];
        return heap[heap.length - 1] == null || lightest == null ? 0 : lightest.weight();
    }

    /** The tallies, in no order. Another thread may miss one that is moving just now. */
    @SuppressWarnings("unchecked") // Only admit fills the heap.
    public List<T> tallies() {
        return Arrays.stream(heap.clone())
                .filter(Objects::nonNull)
                .distinct()
                .map(tally -> (T) requireNonNull(tally))
                .toList();
    }

    /** A row for each tally. */
    public <R extends Row<R>> Ranking<R> ranking(Function<T, R> row) {
        return new Ranking<>(tallies().stream().map(row).toList(), floor());
    }

    private Tally at(int index) {
        return requireNonNull(heap[index]);
    }

    private void place(Tally tally, int index) {
        heap[index] = tally;
        tally.heapIndex = index;
    }
}
