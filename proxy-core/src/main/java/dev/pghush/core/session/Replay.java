package dev.pghush.core.session;

import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeView;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;

/** The last suppressed notices of a statement, kept in case it fails. */
final class Replay {
    private static final int MAX_BYTES = 32 * 1024;

    /** A kept notice. */
    static final class Kept {
        final String rule;
        final Severity severity;
        final byte[] body;

        Kept(String rule, NoticeView notice) {
            this.rule = rule;
            this.severity = notice.severity();
            this.body = notice.body();
        }

        int wireBytes() {
            return FrameScanner.HEADER + body.length;
        }
    }

    private final Deque<Kept> kept = new ArrayDeque<>(0);
    private final Map<String, Integer> countByRule = new HashMap<>();
    private int bytes;

    void keep(NoticeView notice, Suppression by) {
        if (!notice.whole() || notice.wireBytes() > MAX_BYTES) {
            return;
        }
        kept.add(new Kept(by.rule(), notice));
        bytes += notice.wireBytes();
        if (countByRule.merge(by.rule(), 1, Integer::sum) > by.replay()) {
            forgetOldest(old -> old.rule.equals(by.rule()));
        }
        while (bytes > MAX_BYTES) {
            forgetOldest(old -> true);
        }
    }

    /** The notices, oldest first. */
    Iterable<Kept> kept() {
        return kept;
    }

    void clear() {
        if (bytes > 0) {
            kept.clear();
            countByRule.clear();
            bytes = 0;
        }
    }

    private void forgetOldest(Predicate<Kept> which) {
        for (Iterator<Kept> all = kept.iterator(); all.hasNext(); ) {
            Kept old = all.next();
            if (which.test(old)) {
                all.remove();
                bytes -= old.wireBytes();
                countByRule.merge(old.rule, -1, Integer::sum);
                return;
            }
        }
    }
}
