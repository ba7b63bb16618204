package dev.pghush.rules.attribution;

import dev.pghush.core.internal.RecentRate;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.rules.internal.template.Learner;

/**
 * The running counts of one {@link Origin} on one thread. Other threads read them without a lock, a moment late, and add
 * up the groups of all threads to an {@link Offender}.
 */
final class Group {

    final long key;
    final long inherited;
    int heapIndex;

    /** Its template is the guess from the first message. */
    final Origin origin;

    /** Its site as people read it. Sessions and floods share the one string. */
    final String place;

    final Learner learner;
    final Details details;

    /** A hash of its first notice's callers. A later notice with other callers sets {@link #severalCallers}. */
    final long firstCallers;

    /** The hash of the statement that its latest notice came from. */
    long statementHash;

    boolean severalCallers;
    boolean flooded;
    SeriesNames.Counts bySite;

    private final Sample sample;
    private final SeriesNames.Counts byFunction;
    private final RecentRate rate = new RecentRate();
    private final RecentCut cut;
    private final long firstSeen;

    private long notices;
    private long bytes;
    private long suppressedBytes;
    private long suppressibleBytes;
    private long contextBytes;
    private long lastSeen;
    private long statements;
    private long latestStatement;

    /** {@code inherited} is the weight of the group whose place this one takes. */
    Group(
            long key,
            long inherited,
            Origin origin,
            Sample sample,
            Learner learner,
            Details details,
            long callers,
            SeriesNames.Counts byFunction,
            SeriesNames.Counts bySite,
            long now) {
        this.key = key;
        this.inherited = inherited;
        this.origin = origin;
        this.sample = sample;
        this.learner = learner;
        this.details = details;
        cut = new RecentCut(now);
        firstCallers = callers;
        place = origin.place();
        this.byFunction = byFunction;
        this.bySite = bySite;
        firstSeen = lastSeen = now;
    }

    /** An upper bound on the bytes that the origin has sent. */
    long weight() {
        return inherited + bytes;
    }

    long bytes() {
        return bytes;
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
        byFunction.add(size, suppressed);
        bySite.add(size, suppressed);
        lastSeen = now;
        rate.add(size, now);
        cut.add(size, suppressed, suppressible, now);
    }

    Offender snapshot(SiteView site, long errorBytes, long now) {
        double perSecond = rate.perSecond(now);
        return new Offender(
                origin.with(site.template()),
                sample,
                notices,
                bytes,
                suppressedBytes,
                suppressibleBytes,
                contextBytes,
                errorBytes,
                perSecond,
                firstSeen,
                lastSeen,
                statements,
                site.severalCallers(),
                perSecond * cut.suppressedShare(),
                perSecond * cut.suppressibleShare(),
                flooded);
    }
}
