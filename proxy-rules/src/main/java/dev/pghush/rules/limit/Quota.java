package dev.pghush.rules.limit;

import java.util.concurrent.TimeUnit;

/** So many notices and no more. The state is how many have passed. */
record Quota(int count) implements Allowance {
    @Override
    public long fresh(long now) {
        return 0;
    }

    @Override
    public long spend(long passed, int bytes, long now) {
        return passed < count ? passed + 1 : REFUSED;
    }

    @Override
    public long memoryNanos() {
        return TimeUnit.HOURS.toNanos(1);
    }
}
