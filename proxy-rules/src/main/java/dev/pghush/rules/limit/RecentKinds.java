package dev.pghush.rules.limit;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.rules.internal.table.KeyTable;
import dev.pghush.rules.match.Subject;
import dev.pghush.rules.text.Template;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** The kinds of notice that a dedupe rule has let through lately, as hashes. When full it forgets the oldest. */
final class RecentKinds implements Supplier<Gate>, KeyTable {
    /** A sighting with its places in the map and in the queue. */
    private static final int KEY_BYTES = 116;

    private record Sighting(long kind, long time) {}

    private final Action.Dedupe action;
    private final long windowNanos;
    private final Queue<Sighting> byAge = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();
    private final AtomicLong sessions = new AtomicLong();
    private volatile Map<Long, Sighting> latest = new ConcurrentHashMap<>();
    private volatile int keys;

    RecentKinds(Action.Dedupe action, int keys) {
        this.action = action;
        this.keys = keys;
        this.windowNanos = action.window().toNanos();
    }

    @Override
    public int keyBytes() {
        return KEY_BYTES;
    }

    @Override
    public void resize(int wanted) {
        keys = wanted;
        forgetOldest();
        if (wanted == 0) {
            // A map never shrinks, and an idle session's gate keeps this one alive after its rule has gone.
            latest = new ConcurrentHashMap<>();
        }
    }

    @Override
    public Gate get() {
        long session = sessions.incrementAndGet();
        return (subject, now) -> firstInWindow(kind(subject, owner(subject.session(), session)), now);
    }

    private long owner(SessionView view, long session) {
        if (action.per().shared()) {
            return Hash.add(Hash.EMPTY, action.per().key(view.identity()).toString());
        }
        return Hash.add(Hash.add(Hash.EMPTY, session), action.per() == Scope.STATEMENT ? view.statementNumber() : 0);
    }

    private long kind(Subject subject, long owner) {
        Notice notice = subject.notice();
        long hash = Hash.add(Hash.add(owner, notice.severity().ordinal()), notice.text(Field.SQLSTATE));
        if (action.by() == Action.Dedupe.By.SITE) {
            return Hash.add(hash, subject.site());
        }
        CharSequence message = notice.text(Field.MESSAGE);
        return message != null && action.by() == Action.Dedupe.By.TEMPLATE
                ? Hash.add(hash, Template.hash(message))
                : Hash.add(hash, message);
    }

    private boolean firstInWindow(long kind, long now) {
        Sighting before = latest.get(kind);
        if (before != null && now - before.time < windowNanos) {
            return false;
        }
        Sighting sighting = new Sighting(kind, now);
        if (!(before == null ? latest.putIfAbsent(kind, sighting) == null : latest.replace(kind, before, sighting))) {
            return false;
        }
        byAge.add(sighting);
        queued.incrementAndGet();
        forgetOldest();
        return true;
    }

    private void forgetOldest() {
        for (int count = queued.get(); count > keys; count = queued.get()) {
            if (queued.compareAndSet(count, count - 1)) {
                Sighting oldest = byAge.remove();
                latest.remove(oldest.kind, oldest);
            }
        }
    }
}
