package dev.pghush.rules.internal.flood;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;

/** The floods that are under way on all threads. Any thread may report one, and one thread sweeps them. */
public final class Floods {
    /** A burst with the names of its session and its site. */
    private static final int FLOOD_BYTES = 512;

    private static final int MAX_UNDER_WAY = 16 * 1024;

    /** A burst's own thread finds the pause first, so that nothing is added to a flood that was told as over. */
    private static final long OVER = Burst.PAUSE + SECONDS.toNanos(1);

    // A lasting flood is told each time that its age has doubled, within these bounds.
    private static final long FIRST_REPORT = SECONDS.toNanos(15);
    private static final long LONGEST_SILENCE = MINUTES.toNanos(5);

    /**
     * A flood as far as it has come. Its times are nanoseconds on the clock that the notices came with.
     *
     * @param site such as {@code billing.sync:12}
     * @param rule the latest that suppressed a notice of it, or would have; else empty
     */
    public record Report(
            SessionIdentity session,
            int pid,
            String site,
            long siteId,
            String rule,
            long start,
            long end,
            long notices,
            long bytes,
            long suppressedBytes,
            long suppressibleBytes,
            boolean ongoing) {}

    private static final class UnderWay {
        final Burst burst;
        final SessionIdentity session;
        final int pid;
        final String site;
        final long siteId;
        long nextReportAge = FIRST_REPORT;

        UnderWay(Burst burst, SessionView session, String site, long siteId) {
            this.burst = burst;
            this.session = session.identity();
            pid = session.backendPid();
            this.site = site;
            this.siteId = siteId;
        }

        Report report(boolean ongoing) {
            return new Report(
                    session,
                    pid,
                    site,
                    siteId,
                    burst.rule,
                    burst.start,
                    burst.last,
                    burst.notices,
                    burst.bytes,
                    burst.suppressedBytes,
                    burst.suppressibleBytes,
                    ongoing);
        }
    }

    private final Queue<UnderWay> all = new ConcurrentLinkedQueue<>();
    private final Semaphore room = new Semaphore(HeapShares.fit(HeapShares.FLOODS / 3, FLOOD_BYTES, MAX_UNDER_WAY));
    private final LongAdder unfollowed = new LongAdder();

    /** Follows a burst that has just become a flood, on its own thread. */
    public void began(Burst burst, SessionView session, String site, long siteId) {
        if (room.tryAcquire()) {
            all.add(new UnderWay(burst, session, site, siteId));
        } else {
            unfollowed.increment();
        }
    }

    /** The floods that have not been swept away yet. */
    public List<Report> underWay() {
        return all.stream().map(flood -> flood.report(true)).toList();
    }

    /** The floods that have ended, or all of them at {@code last}, and those whose next report is due. */
    public List<Report> sweep(long now, boolean last) {
        List<Report> due = new ArrayList<>();
        for (Iterator<UnderWay> floods = all.iterator(); floods.hasNext(); ) {
            UnderWay flood = floods.next();
            long age = flood.burst.last - flood.burst.start;
            if (last || now - flood.burst.last >= OVER) {
                floods.remove();
                room.release();
                due.add(flood.report(false));
            } else if (age >= flood.nextReportAge) {
                flood.nextReportAge = age + Math.min(age, LONGEST_SILENCE);
                due.add(flood.report(true));
            }
        }
        return due;
    }

    /** How many floods began, since this was last asked, while too many were under way to follow one more. */
    public long unfollowed() {
        return unfollowed.sumThenReset();
    }
}
