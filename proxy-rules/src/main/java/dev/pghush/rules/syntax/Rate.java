package dev.pghush.rules.syntax;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * So many notices, or bytes of notices, in a period.
 *
 * @param amount how many in one period
 */
public record Rate(double amount, boolean inBytes, Duration period) {
    private static final Pattern FORM =
            Pattern.compile(Units.NUMBER + " *([a-z]*?) *(?:/| per ) *" + Units.NUMBER + "? *([a-z]+)");
    private static final long MAX_NANOS = Duration.ofDays(3650).toNanos();

    /** Reads {@code 50/s}, {@code 5 per minute}, {@code 64KiB/s} or {@code 100/10s}. */
    public static Rate parse(String text) {
        Matcher parts = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (parts.matches()) {
            // A bare k or m could as well mean thousands or millions of notices.
            boolean inBytes = !parts.group(2).matches("|notices?|[kmg]");
            double amount = Double.parseDouble(parts.group(1))
                    * (parts.group(2).startsWith("notice") ? 1 : Units.bytesIn(parts.group(2)));
            double nanos = Double.parseDouble(requireNonNullElse(parts.group(3), "1")) * Units.nanosIn(parts.group(4));
            if (amount > 0
                    && nanos >= 1
                    && Math.max(nanos, nanos / amount) <= MAX_NANOS
                    && amount <= nanos
                    && !parts.group(2).matches("[kmg]")) {
                return new Rate(amount, inBytes, Duration.ofNanos((long) nanos));
            }
        }
        throw new IllegalArgumentException(
                text.strip().matches(Units.NUMBER)
                        ? "a rate needs a unit of time, such as \"" + text.strip() + "/s\" or \"" + text.strip()
                                + "/min\""
                        : "expected a rate above zero, such as \"50/s\", \"10/min\" or \"64KiB/s\"");
    }

    /** The time that one notice or byte takes up, rounded so that the rate is never exceeded. */
    public long nanosEach() {
        return (long) Math.ceil(period.toNanos() / amount);
    }

    /** The burst when none is given: one period's worth. */
    public long defaultBurst() {
        return Math.max(1, (long) amount);
    }

    /** Reads a burst in this rate's unit. */
    public long burst(String text) {
        if (inBytes && text.strip().matches(Units.NUMBER)) {
            throw new IllegalArgumentException("the rate is in bytes, so the burst needs a unit, such as 256KiB");
        }
        long burst = inBytes ? Units.size(text) : Units.count(text, 1, Integer.MAX_VALUE);
        if (burst > MAX_NANOS / nanosEach()) {
            throw new IllegalArgumentException("at this rate the burst would take over ten years to refill");
        }
        return burst;
    }

    @Override
    public String toString() {
        String unit = period.equals(Duration.ofSeconds(1))
                ? "s"
                : period.equals(Duration.ofMinutes(1))
                        ? "min"
                        : period.equals(Duration.ofHours(1)) ? "h" : period.toMillis() + "ms";
        return (inBytes ? Units.written(amount) : Units.plain(amount)) + "/" + unit;
    }
}
