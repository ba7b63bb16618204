package dev.pghush.rules.limit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.rules.internal.table.KeyTable;
import dev.pghush.rules.match.Subject;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A limit for each key of a scope, shared by all threads. When the table is full, keys that have been unused for long
 * enough make room, and the rest of the new ones share one limit.
 */
final class SharedLimits implements Gate, KeyTable {
    /** A limit, its place in the map, and a name of 63 characters. */
    private static final int KEY_BYTES = 256;

    /** The state of a limit that has left the table. A thread that still holds it must look its key up again. */
    private static final long RETIRED = Long.MIN_VALUE;

    /** How seldom the table is swept, and how stale the time of a limit's last use may be. */
    private static final long TICK = SECONDS.toNanos(1);

    private record SiteKey(Object owner, long site) {}

    private static final class Limit {
        final AtomicLong state;
        volatile long lastUsed;

        Limit(long state, long now) {
            this.state = new AtomicLong(state);
            this.lastUsed = now;
        }
    }

    private final Allowance allowance;
    private final Scope scope;
    private final Map<Object, Limit> limits = new ConcurrentHashMap<>();
    private final AtomicInteger size = new AtomicInteger();
    private final AtomicLong lastSweep = new AtomicLong();
    private final AtomicReference<@Nullable Limit> overflow = new AtomicReference<>();
    private volatile int keys;

    SharedLimits(Allowance allowance, Scope scope, int keys) {
        this.allowance = allowance;
        this.scope = scope;
        this.keys = keys;
    }

    @Override
    public int keyBytes() {
        return KEY_BYTES;
    }

    @Override
    public void resize(int wanted) {
        keys = wanted;
        limits.forEach((key, limit) -> {
            if (size.get() > wanted && limit.state.getAndSet(RETIRED) != RETIRED) {
                remove(key);
            }
        });
    }

    @Override
    public boolean admit(Subject subject, long now) {
        return admit(subject, scope.key(subject.session().identity()), now);
    }

    /** The same under a limit of this site's own. */
    boolean admitFrom(long site, Subject subject, long now) {
        return admit(subject, new SiteKey(scope.key(subject.session().identity()), site), now);
    }

    private boolean admit(Subject subject, Object key, long now) {
        while (true) {
            Limit limit = limit(key, now);
            if (now - limit.lastUsed > TICK) {
                limit.lastUsed = now;
            }
            long state = limit.state.get();
            if (state != RETIRED) {
                long next = allowance.spend(state, subject.notice().wireBytes(), now);
                if (next == Allowance.REFUSED) {
                    return false;
                } else if (limit.state.compareAndSet(state, next)) {
                    return true;
                }
            }
        }
    }

    private Limit limit(Object key, long now) {
        Limit known = limits.get(key);
        if (known != null) {
            return known;
        }
        if (takePlace() || (sweep(now) && takePlace())) {
            Limit fresh = new Limit(allowance.fresh(now), now);
            Limit raced = limits.putIfAbsent(key, fresh);
            if (raced != null) {
                size.decrementAndGet();
            }
            return requireNonNullElse(raced, fresh);
        }
        if (overflow.get() == null) {
            overflow.compareAndSet(null, new Limit(allowance.fresh(now), now));
        }
        return requireNonNull(limits.getOrDefault(key, overflow.get()));
    }

    private boolean takePlace() {
        for (int taken = size.get(); taken < keys; taken = size.get()) {
            if (size.compareAndSet(taken, taken + 1)) {
                return true;
            }
        }
        return false;
    }

    private void remove(Object key) {
        limits.remove(key);
        size.decrementAndGet();
    }

    private boolean sweep(long now) {
        long last = lastSweep.get();
        if (Math.abs(now - last) < TICK || !lastSweep.compareAndSet(last, now)) {
            return false;
        }
        limits.forEach((key, limit) -> {
            long state = limit.state.get();
            if (now - limit.lastUsed > allowance.memoryNanos() + 2 * TICK
                    && state != RETIRED
                    && limit.state.compareAndSet(state, RETIRED)) {
                remove(key);
            }
        });
        return true;
    }
}
