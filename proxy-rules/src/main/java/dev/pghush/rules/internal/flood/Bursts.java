package dev.pghush.rules.internal.flood;

import dev.pghush.core.internal.memory.HeapShares;
import org.jspecify.annotations.Nullable;

/**
 * The bursts of all sessions of one thread. The table's size is fixed, so a session needs none of its own. A burst can lie
 * in one of four slots, and a new one takes the slot of them that was used longest ago.
 */
public final class Bursts {
    private static final int WAYS = 4;
    private static final int MAX_BURSTS = 8 * 1024;
    private static final int BURST_BYTES = 136;

    private final @Nullable Burst[] slots;

    /** Makes one of so many tables, which together keep to their share of the heap. */
    public Bursts(int tables) {
        slots = new Burst
                [Integer.highestOneBit(
                        Math.max(WAYS, HeapShares.fit(HeapShares.FLOODS / 3 / tables, BURST_BYTES, MAX_BURSTS)))];
    }

    /** The burst that a notice belongs to. {@code key} is a hash of its session and its site. */
    public Burst of(long key, long now) {
        int first = (int) key & (slots.length - WAYS);
        int victim = first;
        long longestRest = -1;
        for (int slot = first; slot < first + WAYS; slot++) {
            Burst burst = slots[slot];
            long rest = burst == null ? Long.MAX_VALUE : now - burst.last;
            if (burst != null && burst.key == key) {
                return rest < Burst.PAUSE ? burst : begin(slot, key, now);
            } else if (rest > longestRest) {
                longestRest = rest;
                victim = slot;
            }
        }
        return begin(victim, key, now);
    }

    private Burst begin(int slot, long key, long now) {
        Burst burst = slots[slot];
        if (burst == null || burst.known) {
            burst = new Burst();
            slots[slot] = burst;
        }
        burst.begin(key, now);
        return burst;
    }
}
