package dev.pghush.server.analyze;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.rules.internal.text.Letters;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Reads times such as {@code 2026-03-01 09:30:00.123 CET}. Only a new minute or zone costs a real parse. */
final class Timestamps {
    /** Stands for a time that the log does not give. */
    static final long NONE = Long.MIN_VALUE;

    private static final String SHAPE = "9999-99-99 99:99:99";
    private static final int MINUTE_LENGTH = "0000-00-00 00:00".length();
    private static final String MILLIS = ".999";
    private static final int MAX_ZONE = 6;

    /** Up to this second, in the year 2200, nanoseconds and their differences fit a long. */
    private static final long MAX_SECOND = 7_258_118_400L;

    private String minute = "";
    private String zone = "";
    private long minuteNanos = NONE;

    /** The index behind the time that begins at {@code start}, or -1 if none does. */
    static int end(String text, int start) {
        if (Letters.afterShape(text, start, SHAPE) == start) {
            return -1;
        }
        int zone = zoneStart(text, start);
        if (zone >= text.length() || text.charAt(zone - 1) != ' ') {
            return -1;
        }
        boolean numeric = text.charAt(zone) == '+' || text.charAt(zone) == '-';
        int at = numeric ? zone + 1 : zone;
        while (at < Math.min(text.length(), zone + MAX_ZONE)
                && (numeric ? Letters.digit(text.charAt(at)) : letter(text.charAt(at)))) {
            at++;
        }
        return at - zone >= 2 ? at : -1;
    }

    /** The nanoseconds since 1970 of the time that begins at {@code start}, or {@link #NONE}. */
    long nanos(String text, int start) {
        int end = end(text, start);
        if (end < 0) {
            return NONE;
        }
        int zoneStart = zoneStart(text, start);
        if (!text.startsWith(minute, start) || end - zoneStart != zone.length() || !text.startsWith(zone, zoneStart)) {
            minute = text.substring(start, start + MINUTE_LENGTH);
            zone = text.substring(zoneStart, end);
            minuteNanos = parseMinute();
        }
        int seconds = start + MINUTE_LENGTH + 1;
        int millis = zoneStart > seconds + 3 ? Integer.parseInt(text, seconds + 3, seconds + 6, 10) : 0;
        return minuteNanos == NONE
                ? NONE
                : minuteNanos + MILLISECONDS.toNanos(1000L * Integer.parseInt(text, seconds, seconds + 2, 10) + millis);
    }

    /** The same for seconds since 1970 with their fraction, as {@code %n} writes them. */
    static long ofEpoch(String seconds) {
        try {
            double value = Double.parseDouble(seconds);
            return value >= 0 && value <= MAX_SECOND ? MILLISECONDS.toNanos(Math.round(value * 1000)) : NONE;
        } catch (NumberFormatException e) {
            return NONE;
        }
    }

    private long parseMinute() {
        try {
            long second = inZone(LocalDateTime.parse(minute.replace(' ', 'T'))).toEpochSecond();
            return second >= 0 && second <= MAX_SECOND ? SECONDS.toNanos(second) : NONE;
        } catch (DateTimeException e) {
            return NONE;
        }
    }

    /** A zone that Java does not know is read as UTC, which still gives the right span. */
    private ZonedDateTime inZone(LocalDateTime local) {
        try {
            if (zone.equals("UTC") || !letter(zone.charAt(0))) {
                return local.atZone(ZoneId.of(zone));
            }
            DateTimeFormatter names = DateTimeFormatter.ofPattern("z", Locale.US);
            ZonedDateTime first = local.atZone(ZoneId.from(names.parse(zone)));
            // When summer time ends, an hour comes twice, and only the zone's name tells which one this is.
            return names.format(first).equals(zone) ? first : first.withLaterOffsetAtOverlap();
        } catch (DateTimeException e) {
            return local.atZone(ZoneOffset.UTC);
        }
    }

    private static int zoneStart(String text, int start) {
        return Letters.afterShape(text, start + SHAPE.length(), MILLIS) + 1;
    }

    private static boolean letter(char c) {
        return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
    }
}
