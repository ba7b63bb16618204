package dev.pghush.server.api;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** One moment on two clocks: the monotonic one that notices come with, in nanoseconds, and the calendar. */
public record Moment(long nanos, Instant instant) {
    /** The present one. */
    public static Moment now() {
        return new Moment(System.nanoTime(), Instant.now());
    }

    /** When another time of the monotonic clock was, to the millisecond. */
    public Instant instantOf(long otherNanos) {
        return instant.minusNanos(nanos - otherNanos).truncatedTo(ChronoUnit.MILLIS);
    }
}
