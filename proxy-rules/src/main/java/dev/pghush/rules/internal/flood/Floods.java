package dev.pghush.rules.internal.flood;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.SessionView;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;

/** The floods that are under way on all threads. Any thread may report one, and one thread at a time reads or sweeps them. */
public final class Floods {
    /** A burst with the names of its session and its site. */
    private static final int FLOOD_BYTES = 512;

    private static final int MAX_UNDER_WAY = 16 * 1024;

    /** A burst's own thread finds the pause first, so that nothing is added to a flood that was told as over. */
    private static final long OVER = Burst.PAUSE + SECONDS.toNanos(1);

    // A lasting flood is told each time that its age has doubled, within these bounds.
    private static final long FIRST_REPORT = SECONDS.toNanos(15);
    private static final long LONGEST_SILENCE = MINUTES.toNanos(5);

    private final Queue<Burst> all = new ConcurrentLinkedQueue<>();
    private final Semaphore room = new Semaphore(HeapShares.fit(HeapShares.FLOODS / 3, FLOOD_BYTES, MAX_UNDER_WAY));
    private final LongAdder unfollowed = new LongAdder();

    /** Follows a burst that has just become a flood, on its own thread. */
    public void began(Burst burst, SessionView session, String site, String siteId) {
        if (room.tryAcquire()) {
            burst.session = session.identity();
            burst.pid = session.backendPid();
            burst.site = site;
            burst.siteId = siteId;
            burst.nextReportAge = FIRST_REPORT;
            all.add(burst);
        } else {
            unfollowed.increment();
        }
    }

    /** So many of the floods that have not been swept away yet: those that began first. */
    public List<Flood> underWay(int most, Moment now, String replica) {
        return all.stream()
                .sorted(comparingLong((Burst burst) -> burst.start))
                .limit(most)
                .map(burst -> burst.flood(true, now, replica))
                .toList();
    }

    /** The floods that have ended, or all of them at {@code last}, and those whose next report is due. */
    public List<Flood> sweep(boolean last, Moment now, String replica) {
        List<Flood> due = new ArrayList<>();
        for (Iterator<Burst> bursts = all.iterator(); bursts.hasNext(); ) {
            Burst burst = bursts.next();
            long age = burst.last - burst.start;
            if (last || now.nanos() - burst.last >= OVER) {
                due.add(burst.flood(false, now, replica));
                // The burst may stay in its thread's table for long, and must not hold on to the names there.
                burst.session = null;
                burst.site = burst.siteId = "";
                bursts.remove();
                room.release();
            } else if (age >= burst.nextReportAge) {
                burst.nextReportAge = age + Math.min(age, LONGEST_SILENCE);
                due.add(burst.flood(true, now, replica));
            }
        }
        return due;
    }

    /** How many floods began, since this was last asked, while too many were under way to follow one more. */
    public long unfollowed() {
        return unfollowed.sumThenReset();
    }
}
