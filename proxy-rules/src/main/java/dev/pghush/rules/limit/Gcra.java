package dev.pghush.rules.limit;

/**
 * The generic cell rate algorithm. The state is the time at which everything that has passed is paid for, and that time
 * may run ahead of the clock by the burst.
 */
record Gcra(long nanosEach, long burst, boolean inBytes) implements Allowance {
    @Override
    public long fresh(long now) {
        return now;
    }

    @Override
    public long spend(long paidUntil, int bytes, long now) {
        long units = inBytes ? bytes : 1;
        long debt = Math.max(0, paidUntil - now);
        return units > burst || debt > (burst - units) * nanosEach ? REFUSED : now + debt + units * nanosEach;
    }

    @Override
    public long memoryNanos() {
        return burst * nanosEach;
    }
}
