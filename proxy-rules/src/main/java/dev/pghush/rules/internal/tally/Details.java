package dev.pghush.rules.internal.tally;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.rules.internal.site.SiteIds;
import dev.pghush.rules.internal.tally.SiteDetails.Call;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a tally keeps for a person who looks at its site: a recent notice, the ways in which the site was reached, and its
 * history. All tallies pay for these from one quota, whose last quarter is for heavy ones, and go without if it is full.
 * The tally's thread writes; any thread may read.
 */
final class Details {
    /** A notice is copied no more often than this, so that a flood allocates nothing. */
    private static final long REFRESH = SECONDS.toNanos(5);

    private static final int MAX_CALLS = 6;
    private static final int MAX_TEXT = HeapShares.fit(HeapShares.DETAILS / 256, Character.BYTES, 8000);

    private static final int MAX_OTHER_FIELD = 1000;

    /** What a text is cut to if the quota is short. */
    private static final int SHORT_TEXT = 120;

    /** A copy without its texts, but with the names of a session that may have ended. */
    private static final int NOTICE_BYTES = 640;

    private static final int STRING_BYTES = 64;

    /** A notice as it is kept, with its session's process ID and its time in nanoseconds. */
    private record Copy(Example notice, Map<String, String> fields, boolean shortened, int pid, long time) {}

    private final ByteQuota quota;
    private long held;
    private long noticeBytes;
    private long copiedAt;
    private boolean heavy;
    private long[] callKeys = {};

    private volatile @Nullable Copy recent;
    private volatile @Nullable History history;
    private volatile List<Call> calls = List.of();
    private volatile boolean moreCalls;

    Details(ByteQuota quota, long now) {
        this.quota = quota;
        copiedAt = now - REFRESH;
    }

    void add(Notice notice, SessionView session, boolean heavyNow, long now) {
        if (now - copiedAt >= REFRESH || heavy != heavyNow) {
            copiedAt = now;
            heavy = heavyNow;
            if (history == null && take(History.HEAP_BYTES)) {
                history = new History(now);
            }
            if (!copy(notice, session, MAX_TEXT, now)) {
                copy(notice, session, SHORT_TEXT, now);
            }
        }
        History steps = history;
        if (steps != null) {
            steps.add(notice.wireBytes(), now);
        }
    }

    /** Whether the call with this hash is new, and may yet be kept. */
    boolean wantsCall(long key) {
        for (long known : callKeys) {
            if (known == key) {
                return false;
            }
        }
        return !moreCalls;
    }

    void addCall(long key, Call call) {
        long bytes = Stream.concat(call.callers().stream(), Stream.of(call.statement()))
                .mapToLong(text -> STRING_BYTES + (long) Character.BYTES * text.length())
                .sum();
        if (callKeys.length == MAX_CALLS || !take(STRING_BYTES + bytes)) {
            moreCalls = true;
            return;
        }
        callKeys = Arrays.copyOf(callKeys, callKeys.length + 1);
        callKeys[callKeys.length - 1] = key;
        calls = Stream.concat(calls.stream(), Stream.of(call)).toList();
    }

    /** Gives its bytes back, as the tally leaves the table. */
    void release() {
        quota.give(held);
        held = 0;
    }

    /** {@code rules} gives those of a route, to try on the recent notice. */
    SiteDetails read(String siteId, Function<String, Optional<Engine>> rules, Moment now, String replica) {
        Optional<Copy> kept = Optional.ofNullable(recent);
        History steps = history;
        return new SiteDetails(
                siteId,
                kept.stream()
                        .map(copy -> SiteDetails.Recent.of(
                                copy.notice, copy.fields, copy.shortened, copy.pid, now.instantOf(copy.time), replica))
                        .toList(),
                calls,
                moreCalls,
                steps == null ? List.of() : steps.steps(now.nanos()),
                kept.map(Copy::notice).stream()
                        .flatMap(notice -> rules.apply(notice.identity().route()).stream()
                                .map(engine -> SiteDetails.Ruling.of(notice, SiteIds.parse(siteId), engine)))
                        .toList());
    }

    private boolean copy(Notice notice, SessionView session, int maxText, long now) {
        Map<Field, String> texts = new EnumMap<>(Field.class);
        Map<String, String> whole = notice.otherFields();
        Map<String, String> fields = Excerpt.of(whole, Math.min(maxText, MAX_OTHER_FIELD));
        long bytes = (long) NOTICE_BYTES + Excerpt.heapBytes(fields);
        boolean shortened = !fields.equals(whole);
        for (Field field : Field.values()) {
            CharSequence text = notice.text(field);
            if (text != null) {
                texts.put(field, Excerpt.of(text, maxText));
                bytes += (long) Character.BYTES * Math.min(text.length(), maxText);
                shortened |= text.length() > maxText;
            }
        }
        if (!take(bytes - noticeBytes)) {
            return false;
        }
        noticeBytes = bytes;
        Example copy = new Example(
                notice.severity(), notice.source(), texts, session.phase(), session.identity(), notice.wireBytes());
        recent = new Copy(copy, fields, shortened, session.backendPid(), now);
        return true;
    }

    /** A negative number gives bytes back. */
    private boolean take(long bytes) {
        if (bytes <= 0) {
            quota.give(-bytes);
        } else if (!(heavy ? quota.take(bytes) : quota.takeSparingly(bytes))) {
            return false;
        }
        held += bytes;
        return true;
    }
}
