package dev.pghush.rules.internal.table;

/** A rule's state for each of many keys. The engine divides one share of the heap among all such tables. */
public interface KeyTable {
    /** The most heap that one key takes. */
    int keyBytes();

    /** Sets how many keys it may hold, and forgets those that are too many. Other threads may be using it. */
    void resize(int keys);
}
