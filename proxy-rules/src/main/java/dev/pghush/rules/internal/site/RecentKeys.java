package dev.pghush.rules.internal.site;

/** What one thread has lately worked out, by a hash that is quick to get. A flood repeats a few lines of code. */
public final class RecentKeys {
    /** What {@link #get} gives for a hash that it does not know. */
    public static final long UNKNOWN = 0;

    private static final int SLOTS = 256;

    private final long[] hashes = new long[SLOTS];
    private final long[] keys = new long[SLOTS];

    /** The key that was last put for a hash, unless another has taken its slot. */
    public long get(long hash) {
        return hashes[slot(hash)] == hash ? keys[slot(hash)] : UNKNOWN;
    }

    /** Remembers a key. */
    public void put(long hash, long key) {
        hashes[slot(hash)] = hash;
        keys[slot(hash)] = key;
    }

    private static int slot(long hash) {
        return (int) hash & (SLOTS - 1);
    }
}
