package dev.pghush.core.count;

import dev.pghush.core.internal.memory.ByteQuota;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The counts of one thread. A hot path looks its counts up once and keeps them; a count with a {@code rule} label may
 * be kept only while {@link #epoch} stays the same.
 *
 * <p>A retired rule's counts move to {@code _other} in two steps, because the thread may be adding to them just then.
 * {@link #retire} sets them aside, and readers see them as {@code _other} from that moment. The thread itself adds
 * them up and lets them go, when it next asks for the epoch.
 */
public final class Ledger {
    private static final int RECENT_SLOTS = 512;
    private static final Set<String> NAMES_FROM_TRAFFIC =
            Set.of("database", "user", "application", "function", "line", "sqlstate");
    private static final Set<String> RULE = Set.of("rule");

    private record SetAside(Series into, Count count) {}

    private record Recent(Measure measure, String rule, String severity, String database, String user, Count count) {}

    private final SeriesQuota quota;
    private final Lock moving;

    // Changed under this object's lock, which is taken to find a count, never to add to one or to read one.
    private final Map<Series, Count> counts = new ConcurrentHashMap<>();
    private final Queue<SetAside> setAside = new ConcurrentLinkedQueue<>();
    private Set<String> retired = Set.of();

    private volatile int retirements;

    // Only the ledger's own thread touches these.
    private final @Nullable Recent[] recent = new Recent[RECENT_SLOTS];
    private int epoch;

    Ledger(SeriesQuota quota, Lock moving) {
        this.quota = quota;
        this.moving = moving;
    }

    /**
     * The count for a measure and the values of its labels. As the quota for series fills, a new one loses its names to
     * {@code _other}: first those that come from traffic, such as the user's, and at last that of the rule.
     */
    public synchronized Count count(Measure measure, String... values) {
        Series series = new Series(measure, List.of(values));
        if (series.ofAny(retired)) {
            series = series.withOther(RULE);
        }
        Count known = counts.get(series);
        if (known != null) {
            return known;
        }
        Series unnamed = series.withOther(NAMES_FROM_TRAFFIC);
        if (!unnamed.equals(series) && quota.admit(series, ByteQuota::takeSparingly)) {
            return add(series);
        }
        // Only the notices' measures multiply a rule by another label. The others have one series for each rule.
        if (measure.labels().size() == 1 || counts.containsKey(unnamed)) {
            return always(unnamed);
        }
        return quota.admit(unnamed, ByteQuota::take) ? add(unnamed) : always(unnamed.withOther(RULE));
    }

    /** The count of a rule's notices, to add to at once. Asking again with the same instances allocates nothing. */
    @SuppressWarnings({"ReferenceEquality", "StringEquality"}) // Equal texts in other instances only take longer.
    public Count ofRule(Measure measure, String rule, String severity, String database, String user) {
        epoch();
        int hash = ((rule.hashCode() * 31 + severity.hashCode()) * 31 + database.hashCode()) * 31 + user.hashCode();
        int slot = (2 * (hash ^ hash >>> 16) + measure.ordinal()) & (RECENT_SLOTS - 1);
        Recent last = recent[slot];
        if (last == null
                || last.measure != measure
                || last.rule != rule
                || last.severity != severity
                || last.database != database
                || last.user != user) {
            last = new Recent(measure, rule, severity, database, user, count(measure, rule, severity, database, user));
            recent[slot] = last;
        }
        return last.count;
    }

    /** A number that changes when rules are retired. Only the ledger's own thread may ask. */
    public int epoch() {
        if (epoch != retirements) {
            moving.lock();
            try {
                fold();
            } finally {
                moving.unlock();
            }
        }
        return epoch;
    }

    /** The caller holds {@code moving}. */
    synchronized void retire(Set<String> rules) {
        retired = rules;
        counts.forEach((series, count) -> {
            if (series.ofAny(rules)) {
                counts.remove(series);
                setAside.add(new SetAside(series.withOther(RULE), count));
            }
        });
        retirements = retirements + 1;
    }

    synchronized void release() {
        quota.releaseCounts(counts.size() + setAside.size());
        counts.clear();
        setAside.clear();
    }

    /** Shows every count. A series may come more than once. */
    void forEach(BiConsumer<Series, Count> reader) {
        counts.forEach(reader);
        setAside.forEach(old -> reader.accept(old.into, old.count));
    }

    private synchronized void fold() {
        quota.releaseCounts(setAside.size());
        setAside.forEach(old -> always(old.into).add(old.count.events(), old.count.bytes()));
        setAside.clear();
        Arrays.fill(recent, null);
        epoch = retirements;
    }

    private Count always(Series series) {
        Count known = counts.get(series);
        if (known != null) {
            return known;
        }
        quota.force(series);
        return add(series);
    }

    private Count add(Series series) {
        Count count = new Count();
        counts.put(series, count);
        return count;
    }
}
