package dev.pghush.rules.attribution;

/**
 * The group keys of one thread's recent notices, by their likeness. A flood repeats a few lines of code, and working
 * out a key costs twice as much as all else that is done for a notice.
 */
final class RecentKeys {
    /** What {@link #get} gives for a likeness that it does not know. */
    static final long UNKNOWN = 0;

    private static final int SLOTS = 256;

    private final long[] likenesses = new long[SLOTS];
    private final long[] keys = new long[SLOTS];

    long get(long likeness) {
        return likenesses[slot(likeness)] == likeness ? keys[slot(likeness)] : UNKNOWN;
    }

    void put(long likeness, long key) {
        likenesses[slot(likeness)] = likeness;
        keys[slot(likeness)] = key;
    }

    private static int slot(long likeness) {
        return (int) likeness & (SLOTS - 1);
    }
}
