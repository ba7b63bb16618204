package dev.pghush.core.internal.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.internal.socket.IoLoop;
import io.netty.util.concurrent.Future;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/** A time by which a closing state must be over. Progress can put it off. */
final class Deadline {
    /** How long a peer may take none of its last bytes. */
    static final Duration STALL = Duration.ofMinutes(1);

    private static final int CHECKS_IN_STALL = 12;

    private final IoLoop loop;
    private final Runnable expired;
    private Future<?> timer;
    private boolean fixed;
    private long latestProgress = -1;
    private int idleChecks;

    private Deadline(IoLoop loop, Runnable expired) {
        this.loop = loop;
        this.expired = expired;
        this.timer = loop.executor().newSucceededFuture(null);
    }

    /** Expires after a time, whatever happens. */
    static Deadline after(IoLoop loop, Duration time, Runnable expired) {
        Deadline deadline = new Deadline(loop, expired);
        deadline.fixAt(time);
        return deadline;
    }

    /** Expires once a figure has not changed for the {@link #STALL} time. Time for which {@code keepWaiting} holds does not count. */
    static Deadline onStall(IoLoop loop, LongSupplier progress, BooleanSupplier keepWaiting, Runnable expired) {
        Deadline deadline = new Deadline(loop, expired);
        long period = STALL.toNanos() / CHECKS_IN_STALL;
        deadline.timer = loop.executor()
                .scheduleWithFixedDelay(() -> deadline.check(progress, keepWaiting), period, period, NANOSECONDS);
        return deadline;
    }

    /** Lets it expire after this time, whatever happens. Only the first call counts. */
    void fixAt(Duration time) {
        if (!fixed) {
            fixed = true;
            timer.cancel(false);
            timer = loop.after(time.toNanos(), expired);
        }
    }

    void cancel() {
        fixed = true;
        timer.cancel(false);
    }

    private void check(LongSupplier progress, BooleanSupplier keepWaiting) {
        long now = progress.getAsLong();
        idleChecks = now == latestProgress && !keepWaiting.getAsBoolean() ? idleChecks + 1 : 0;
        latestProgress = now;
        // Asking for the progress may itself have ended the state.
        if (idleChecks >= CHECKS_IN_STALL && !fixed) {
            cancel();
            expired.run();
        }
    }
}
