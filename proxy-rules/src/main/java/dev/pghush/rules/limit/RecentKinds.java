package dev.pghush.rules.limit;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.rules.text.Template;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** The kinds of notice that a dedupe rule has let through lately, as hashes. When full it forgets the oldest. */
final class RecentKinds {
    private record Sighting(long kind, long time) {}

    private final Action.Dedupe action;
    private final int keys;
    private final long windowNanos;
    private final Map<Long, Sighting> latest = new ConcurrentHashMap<>();
    private final Queue<Sighting> byAge = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();
    private final AtomicLong sessions = new AtomicLong();

    RecentKinds(Action.Dedupe action, int keys) {
        this.action = action;
        this.keys = keys;
        this.windowNanos = action.window().toNanos();
    }

    Gate open() {
        long session = sessions.incrementAndGet();
        return (subject, now) -> firstInWindow(kind(subject.notice(), owner(subject.session(), session)), now);
    }

    private long owner(SessionView view, long session) {
        if (action.per().shared()) {
            return Hash.add(Hash.EMPTY, action.per().key(view.identity()).toString());
        }
        return Hash.add(Hash.add(Hash.EMPTY, session), action.per() == Scope.STATEMENT ? view.statementNumber() : 0);
    }

    private long kind(Notice notice, long owner) {
        long hash = Hash.add(Hash.add(owner, notice.severity().ordinal()), notice.text(Field.SQLSTATE));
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
        if (queued.incrementAndGet() > keys) {
            Sighting oldest = byAge.remove();
            queued.decrementAndGet();
            latest.remove(oldest.kind, oldest);
        }
        return true;
    }
}
