package dev.pghush.rules.attribution;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Count;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.rules.internal.template.Learner;
import java.util.function.Function;

/** The running counts of one origin on one thread. Other threads read them without a lock, a moment late. */
final class Group {
    private static final long WINDOW = SECONDS.toNanos(10);

    final long key;
    final long inherited;
    int heapIndex;

    /** Its template is the guess from the first message. */
    final Origin origin;

    final Learner learner;

    /** The site for limits of its first notice, and whether a later one had another. */
    final long firstCallers;

    boolean severalCallers;

    private final Sample sample;
    private final Count forwardedByFunction;
    private final Count suppressedByFunction;
    private final long firstSeen;

    private long notices;
    private long bytes;
    private long suppressedBytes;
    private long suppressibleBytes;
    private long contextBytes;
    private long lastSeen;
    private long statements;
    private long latestStatement;

    private long windowStart;
    private long windowBytes;
    private long previousWindowBytes;

    /** {@code inherited} is the weight of the group whose place this one takes. */
    Group(
            long key,
            long inherited,
            Origin origin,
            Sample sample,
            Learner learner,
            long callers,
            Function<String, Count> byOutcome,
            long now) {
        this.key = key;
        this.inherited = inherited;
        this.origin = origin;
        this.sample = sample;
        this.learner = learner;
        firstCallers = callers;
        forwardedByFunction = byOutcome.apply("forwarded");
        suppressedByFunction = byOutcome.apply("suppressed");
        firstSeen = lastSeen = windowStart = now;
    }

    /** An upper bound on the bytes that the origin has sent. */
    long weight() {
        return inherited + bytes;
    }

    long notices() {
        return notices;
    }

    /** {@code statement} is a number that no other statement on this thread has. */
    void add(Notice notice, int suppressed, int suppressible, long statement, long now) {
        statements += statement != latestStatement ? 1 : 0;
        latestStatement = statement;
        int size = notice.wireBytes();
        notices++;
        bytes += size;
        suppressedBytes += suppressed;
        suppressibleBytes += suppressible;
        contextBytes += notice.wireBytes(Field.CONTEXT);
        forwardedByFunction.add(0, size - suppressed);
        suppressedByFunction.add(0, suppressed);
        lastSeen = now;
        if (now - windowStart >= WINDOW) {
            long windows = (now - windowStart) / WINDOW;
            previousWindowBytes = windows == 1 ? windowBytes : 0;
            windowBytes = 0;
            windowStart += windows * WINDOW;
        }
        windowBytes += size;
    }

    Offender snapshot(SiteView site, long errorBytes, long now) {
        // The share of each window that lies within the last ten seconds.
        double age = (double) (now - windowStart) / WINDOW;
        double recent = previousWindowBytes * clamp(1 - age) + windowBytes * clamp(2 - age);
        return new Offender(
                origin.with(site.template()),
                sample,
                notices,
                bytes,
                suppressedBytes,
                suppressibleBytes,
                contextBytes,
                errorBytes,
                recent / NANOSECONDS.toSeconds(WINDOW),
                firstSeen,
                lastSeen,
                statements,
                site.severalCallers());
    }

    private static double clamp(double share) {
        return Math.max(0, Math.min(1, share));
    }
}
