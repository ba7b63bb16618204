package dev.pghush.rules.internal.table;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.internal.memory.HeapShares;
import org.jspecify.annotations.Nullable;

/**
 * What limits remember of each site, for all sessions and rules of one thread. Its size is fixed, so a session needs no
 * table of its own. A key can lie in one of eight slots, and a new key takes the one of them that was used longest ago.
 * A flood keeps its slot by using it, and a site that has lost its slot starts afresh.
 */
public final class SiteTable {
    private static final int WAYS = 8;
    private static final int MAX_ENTRIES = 16 * 1024;
    private static final int ENTRY_BYTES = 80;
    private static final ThreadLocal<SiteTable> TABLES = ThreadLocal.withInitial(SiteTable::new);

    /** One site's state under one gate. The fields are the gate's to use. */
    public static final class Entry {
        private long key;
        private long lastUse;

        /** The state of the site's limit, and the period that it is about: -1 in a new entry. */
        public long state;

        public long period = -1;

        /** The statement that the counts below are about: -1 in a new entry. */
        public long statement;

        /** A hash of the word that the latest messages began with, and how many did so in a row. */
        public long opening;

        public int run;

        /** How many spare notices have passed: the first ones, and later ones that began with another word. */
        public int notices;

        public int newOpenings;
    }

    private final @Nullable Entry[] slots = new Entry
            [Integer.highestOneBit(Math.max(WAYS, HeapShares.fit(HeapShares.SITES, ENTRY_BYTES, MAX_ENTRIES)))];
    private long uses;

    private SiteTable() {}

    /** The calling thread's table. Gates keep their entries apart by ids that no other gate has. */
    public static SiteTable ofThisThread() {
        return TABLES.get();
    }

    /** The entry for a key, if the table still has it. */
    public @Nullable Entry find(long key) {
        int first = firstSlot(key);
        for (int slot = first; slot < first + WAYS; slot++) {
            Entry entry = slots[slot];
            if (entry != null && entry.key == key) {
                entry.lastUse = ++uses;
                return entry;
            }
        }
        return null;
    }

    /** The entry for a key, or a new one. */
    public Entry entry(long key) {
        Entry entry = find(key);
        if (entry == null) {
            entry = vacate(firstSlot(key));
            entry.key = key;
            entry.lastUse = ++uses;
            entry.period = entry.statement = -1;
        }
        return entry;
    }

    private Entry vacate(int first) {
        Entry oldest = null;
        for (int slot = first; slot < first + WAYS; slot++) {
            Entry entry = slots[slot];
            if (entry == null) {
                Entry fresh = new Entry();
                slots[slot] = fresh;
                return fresh;
            }
            oldest = oldest == null || entry.lastUse < oldest.lastUse ? entry : oldest;
        }
        return requireNonNull(oldest);
    }

    private int firstSlot(long key) {
        return (int) key & (slots.length - WAYS);
    }
}
