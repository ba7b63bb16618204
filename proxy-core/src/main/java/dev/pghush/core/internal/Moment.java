package dev.pghush.core.internal;

import io.netty.util.concurrent.Ticker;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** One moment on two clocks: the monotonic one that notices come with, in nanoseconds, and the calendar. */
public record Moment(long nanos, Instant instant) {
    /** The present one. The event loops read Netty's clock, which starts elsewhere than {@link System#nanoTime}. */
    public static Moment now() {
        return new Moment(Ticker.systemTicker().nanoTime(), Instant.now());
    }

    /** When another time of the monotonic clock was, to the millisecond. */
    public Instant instantOf(long otherNanos) {
        return instant.minusNanos(nanos - otherNanos).truncatedTo(ChronoUnit.MILLIS);
    }
}
