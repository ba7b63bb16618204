package dev.pghush.rules.internal.tally;

import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.RecentRate;
import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.template.Learner;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The running counts of one site for one route, user, database and application, on one thread. Other threads read them
 * without a lock, a moment late, as a {@link SiteRow}.
 */
final class SiteTally extends HeavyHitters.Tally {

    /** As its first notice showed it. */
    final Site site;

    final SessionIdentity who;
    final Learner learner;
    final Details details;
    final SeriesNames.Counts byFunction;
    SeriesNames.Counts bySite;

    /** The hash of the statement that its latest notice came from. */
    long statementHash;

    /** The rule that took its latest notice, or would have. */
    @Nullable
    String rule;

    long notices;
    boolean severalCallers;
    boolean flooded;

    private final String caller;
    private final String statement;
    private final long[] statementIds = new long[SiteRow.MAX_STATEMENTS];
    private final RecentRate rate = new RecentRate();
    private final RecentCut cut;
    private final long firstSeen;

    private long statements;
    private long suppressedBytes;
    private long suppressibleBytes;
    private long contextBytes;
    private long lastSeen;

    SiteTally(
            Site site,
            SessionIdentity who,
            String caller,
            String statement,
            Learner learner,
            Details details,
            SeriesNames.Counts byFunction,
            SeriesNames.Counts bySite,
            long now) {
        this.site = site;
        this.who = who;
        this.caller = caller;
        this.statement = statement;
        this.learner = learner;
        this.details = details;
        this.byFunction = byFunction;
        this.bySite = bySite;
        cut = new RecentCut(now);
        firstSeen = lastSeen = now;
    }

    /** Counts all of a notice but its bytes, which are the table's to count. */
    void add(Notice notice, int suppressed, int suppressible, boolean firstOfStatement, long now) {
        int size = notice.wireBytes();
        statements += firstOfStatement || notices == 0 ? 1 : 0;
        notices++;
        suppressedBytes += suppressed;
        suppressibleBytes += suppressible;
        contextBytes += notice.wireBytes(Field.CONTEXT);
        byFunction.add(size, suppressed);
        bySite.add(size, suppressed);
        lastSeen = now;
        rate.add(size, now);
        cut.add(size, suppressed, suppressible, now);
    }

    /** Its notices now come from the statement with this id, which is 0 if that is not known. */
    void turnTo(long statementId) {
        statementHash = statementId;
        for (int i = 0; i < statementIds.length; i++) {
            if (statementIds[i] == 0 || statementIds[i] == statementId) {
                statementIds[i] = statementId;
                return;
            }
        }
    }

    @Override
    protected void evicted() {
        details.release();
    }

    /** {@code span} is for how long its table has counted. */
    SiteRow row(Moment now, Duration span) {
        long bytes = bytes();
        double perSecond = rate.perSecond(now.nanos());

        // Until a second message differs from the first, the guess from that one is the better template.
        String template = learner.varied() ? learner.encoded() : site.template();
        return new SiteRow(
                site.learned(template, severalCallers, flooded),
                who.user(),
                who.database(),
                who.application(),
                caller,
                statement,
                LongStream.of(statementIds)
                        .filter(id -> id != 0)
                        .mapToObj(HexFormat.of()::toHexDigits)
                        .toList(),
                List.of(who.route()),
                new SiteRow.Counts(
                        notices,
                        statements,
                        bytes,
                        suppressedBytes,
                        suppressibleBytes,
                        contextBytes,
                        errorBytes(),
                        perSecond,
                        perSecond * cut.suppressedShare(),
                        perSecond * cut.suppressibleShare(),
                        SiteRow.monthlyGb(bytes, span),
                        now.instantOf(firstSeen).toEpochMilli(),
                        now.instantOf(lastSeen).toEpochMilli()));
    }
}
