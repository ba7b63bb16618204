package dev.pghush.rules.limit;

/** A limit whose whole state is one number, so that threads can share it without a lock. */
interface Allowance {
    /** What {@link #spend} returns for a notice that does not fit. */
    long REFUSED = Long.MIN_VALUE;

    /** The state of an unused limit. */
    long fresh(long now);

    /** The state after a notice has passed, or {@link #REFUSED}. */
    long spend(long state, int bytes, long now);

    /** How long an unused limit must be remembered. */
    long memoryNanos();
}
