package dev.pghush.rules.internal.flood;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.Moment;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Verdict;
import io.netty.util.NetUtil;
import org.jspecify.annotations.Nullable;

/**
 * The notices that one site has sent one session without a pause. Its own thread adds to it. Once it is a flood, another
 * thread reads it without a lock, a moment late.
 */
public final class Burst {
    /** A pause of this length ends a burst. */
    public static final long PAUSE = SECONDS.toNanos(5);

    // A flood is a loop, or a line that is not in one and has cost a lot all the same.
    private static final int LOOP_NOTICES = 100;
    private static final int NOTICES_A_STATEMENT = 10;
    private static final int COSTLY_NOTICES = 10;
    private static final long COSTLY_BYTES = 1_000_000;

    long key;
    long start;
    long last;

    /** Whether {@link Floods} has been told of it. From then on the object is not used for another burst. */
    boolean known;

    // Whose it is, and the age at which it is next told. Floods keeps these while it follows the burst.
    @Nullable
    SessionIdentity session;

    int pid;
    String site = "";
    String siteId = "";
    long nextReportAge;

    private long notices;
    private long bytes;
    private long suppressedBytes;
    private long suppressibleBytes;
    private String rule = "";

    private long statements;
    private long latestStatement;
    private long inStatement;
    private long bytesInStatement;

    Burst() {}

    /** Whether so many notices, from so many statements, are a flood. */
    public static boolean isFlood(long notices, long statements, long bytes) {
        return (notices >= LOOP_NOTICES && notices >= NOTICES_A_STATEMENT * statements)
                || (notices >= COSTLY_NOTICES && bytes >= COSTLY_BYTES);
    }

    /** Adds a notice of a statement, and returns whether the burst has become a flood with it. */
    public boolean add(int size, Verdict verdict, int suppressed, int suppressible, long statement, long now) {
        if (notices == 0 || statement != latestStatement) {
            statements++;
            inStatement = bytesInStatement = 0;
        }
        inStatement++;
        bytesInStatement += size;
        latestStatement = statement;
        last = now;
        notices++;
        bytes += size;
        suppressedBytes += suppressed;
        suppressibleBytes += suppressible;
        String by = verdict.rule();
        if (by != null) {
            rule = by;
        }
        if (known || !(inStatement >= LOOP_NOTICES || isFlood(notices, statements, bytes))) {
            return false;
        }
        known = true;
        return true;
    }

    /** Its bytes in the statement of the notice that was added last. */
    public long bytesInStatement() {
        return bytesInStatement;
    }

    /** Whether it has become a flood. */
    public boolean floods() {
        return known;
    }

    /** Whether the notice that was added last was the first of its statement. */
    public boolean atFirstOfStatement() {
        return inStatement == 1;
    }

    /** The flood as far as it has come. */
    Flood flood(boolean ongoing, Moment now, String replica) {
        SessionIdentity who = requireNonNull(session);
        return new Flood(
                now.instantOf(start).toString(),
                NANOSECONDS.toMillis(last - start) / 1000.0,
                ongoing,
                site,
                siteId,
                who.route(),
                who.user(),
                who.database(),
                who.application(),
                pid,
                NetUtil.toAddressString(who.client()),
                notices,
                bytes,
                suppressedBytes,
                suppressibleBytes,
                rule,
                replica);
    }

    void begin(long newKey, long now) {
        key = newKey;
        start = last = now;
        notices = bytes = suppressedBytes = suppressibleBytes = statements = 0;
        rule = "";
    }
}
