package dev.pghush.rules.syntax;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Counts, sizes and durations. */
public final class Units {
    /** With an exponent too, since Helm writes a million as 1e+06. */
    static final String NUMBER = "([0-9]{1,15}(?:\\.[0-9]{1,15})?(?:[eE][-+]?[0-9]{1,2})?)";

    private static final Pattern GROUPED = Pattern.compile("[0-9]{1,3}(_[0-9]{3}){1,4}");
    private static final Pattern QUANTITY = Pattern.compile(NUMBER + " *([a-z]*)");
    private static final long MAX_SIZE = 1L << 40;
    private static final Duration MAX_DURATION = Duration.ofDays(365);

    private Units() {}

    /** A whole number within bounds. */
    public static int count(String text, int min, int max) {
        String digits = GROUPED.matcher(text.strip()).matches() ? text.strip().replace("_", "") : text.strip();
        double number = digits.matches(NUMBER) ? Double.parseDouble(digits) : Double.NaN;
        if (number != Math.rint(number) || number < min || number > max) {
            throw new IllegalArgumentException("expected a whole number from " + min + " to " + max);
        }
        return (int) number;
    }

    /** A size in bytes. As in postgresql.conf, a kB is 1024 bytes. */
    public static long size(String text) {
        Matcher parts = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (parts.matches()) {
            double bytes = Double.parseDouble(parts.group(1)) * bytesIn(parts.group(2));
            if (bytes >= 1 && bytes <= MAX_SIZE && (bytesIn(parts.group(2)) > 1 || bytes == Math.rint(bytes))) {
                return (long) bytes;
            }
        }
        throw new IllegalArgumentException("expected a size, such as 512B, 64KiB or 1MiB");
    }

    /** A size within bounds. */
    public static int size(String text, int min, int max) {
        long bytes = size(text);
        if (bytes < min || bytes > max) {
            throw new IllegalArgumentException("expected a size from " + min + " to " + max + " bytes");
        }
        return (int) bytes;
    }

    /** A size as a file would have it, in the largest unit that leaves a whole number. */
    public static String written(double bytes) {
        String unit = Stream.of("GiB", "MiB", "KiB")
                .filter(each -> bytes % bytesIn(each.toLowerCase(Locale.ROOT)) == 0)
                .findFirst()
                .orElse("B");
        return plain(bytes / bytesIn(unit.toLowerCase(Locale.ROOT))) + unit;
    }

    static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    /** A duration. It needs a unit unless it is 0, since PostgreSQL and HOCON differ on what a bare number means. */
    public static Duration duration(String text) {
        Matcher parts = QUANTITY.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (parts.matches()) {
            double nanos = Double.parseDouble(parts.group(1)) * nanosIn(parts.group(2));
            if (text.strip().matches("0(\\.0+)?") || (nanosIn(parts.group(2)) > 0 && nanos <= MAX_DURATION.toNanos())) {
                return Duration.ofNanos((long) nanos);
            }
        }
        throw new IllegalArgumentException("expected a time with its unit, such as 500ms, 10s, 5min or 1h, up to 365d");
    }

    /** A duration of a millisecond or more. */
    public static Duration positiveDuration(String text) {
        Duration duration = duration(text);
        if (duration.toMillis() == 0) {
            throw new IllegalArgumentException("expected a time of at least 1ms");
        }
        return duration;
    }

    /** The bytes in a unit, or 0 if it is none. */
    static long bytesIn(String unit) {
        return switch (unit) {
            case "", "b", "byte", "bytes" -> 1;
            case "k", "kb", "ki", "kib" -> 1L << 10;
            case "m", "mb", "mi", "mib" -> 1L << 20;
            case "g", "gb", "gi", "gib" -> 1L << 30;
            default -> 0;
        };
    }

    /** The nanoseconds in a unit, or 0 if it is none. */
    static long nanosIn(String unit) {
        return switch (unit) {
            case "ms", "millis", "millisecond", "milliseconds" -> MILLISECONDS.toNanos(1);
            case "s", "sec", "secs", "second", "seconds" -> SECONDS.toNanos(1);
            case "m", "min", "mins", "minute", "minutes" -> MINUTES.toNanos(1);
            case "h", "hr", "hour", "hours" -> TimeUnit.HOURS.toNanos(1);
            case "d", "day", "days" -> TimeUnit.DAYS.toNanos(1);
            default -> 0;
        };
    }
}
