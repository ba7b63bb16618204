package dev.pghush.rules.attribution;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.detail.GroupDetails;
import dev.pghush.rules.internal.detail.GroupDetails.Call;
import dev.pghush.rules.internal.detail.GroupDetails.Recent;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a group keeps for a person who looks at its site: a recent notice, the ways in which the site was reached, and its
 * history. All groups pay for these from one room, whose last quarter is for heavy groups, and go without if it is full.
 * The group's thread writes; any thread may read.
 */
final class Details {
    /** A notice is copied no more often than this, so that a flood allocates nothing. */
    private static final long REFRESH = SECONDS.toNanos(5);

    private static final int MAX_CALLS = 6;
    private static final int MAX_TEXT = HeapShares.fit(HeapShares.DETAILS / 256, Character.BYTES, 8000);

    /** What a text is cut to if the room is short. */
    private static final int SHORT_TEXT = 120;

    /** A copy without its texts, but with the names of a session that may have ended. */
    private static final int NOTICE_BYTES = 640;

    private static final int STRING_BYTES = 64;

    private final ByteQuota room;
    private long held;
    private long noticeBytes;
    private long copiedAt;
    private boolean heavy;
    private long[] callKeys = {};

    private volatile @Nullable Recent recent;
    private volatile @Nullable History history;
    private volatile List<Call> calls = List.of();
    private volatile boolean moreCalls;

    Details(ByteQuota room, long now) {
        this.room = room;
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

    /** Gives its room back, as the group leaves the table. */
    void release() {
        room.give(held);
        held = 0;
    }

    GroupDetails snapshot(long now) {
        History steps = history;
        return new GroupDetails(recent, calls, moreCalls, steps == null ? List.of() : steps.steps(now));
    }

    private boolean copy(Notice notice, SessionView session, int maxText, long now) {
        Map<Field, String> texts = new EnumMap<>(Field.class);
        long bytes = NOTICE_BYTES;
        boolean shortened = false;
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
        recent = new Recent(copy, shortened, session.backendPid(), now);
        return true;
    }

    /** A negative number gives bytes back. */
    private boolean take(long bytes) {
        if (bytes <= 0) {
            room.give(-bytes);
        } else if (!(heavy ? room.take(bytes) : room.takeSparingly(bytes))) {
            return false;
        }
        held += bytes;
        return true;
    }
}
