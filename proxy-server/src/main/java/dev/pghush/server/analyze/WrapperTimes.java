package dev.pghush.server.analyze;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.rules.internal.text.Letters;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Reads the times that wrappers give. Only a new second costs a real parse. */
final class WrapperTimes {
    private static final int NANO_DIGITS = 9;
    private static final int EPOCH_DIGITS = 10;
    private static final Duration HALF_A_YEAR = Duration.ofDays(183);

    private final Timestamps timestamps = new Timestamps();

    /** A time without a year gets the latest year in which it is not past this. */
    private Instant horizon = Instant.now().plus(Duration.ofDays(1));

    private String second = "";
    private long secondNanos = Timestamps.NONE;

    /** The nanoseconds since 1970, or {@link Timestamps#NONE}. */
    long nanos(String time) {
        if (time.length() < EPOCH_DIGITS) {
            return Timestamps.NONE;
        }
        // Milliseconds or microseconds since 1970 are seconds with a fraction and no point.
        int point = time.indexOf('.');
        int whole = point >= 0 ? point : Letters.afterDigits(time, 0) == time.length() ? EPOCH_DIGITS : time.length();
        int fraction = point >= 0 ? point + 1 : whole;
        int end = Letters.afterDigits(time, fraction);
        if (second.length() != whole + time.length() - end
                || !time.regionMatches(0, second, 0, whole)
                || !time.regionMatches(end, second, whole, time.length() - end)) {
            second = time.substring(0, whole) + time.substring(end);
            secondNanos = parse(second);
        }
        long nanos = 0;
        for (int at = fraction; at < fraction + NANO_DIGITS; at++) {
            nanos = 10 * nanos + (at < end ? time.charAt(at) - '0' : 0);
        }
        return secondNanos == Timestamps.NONE ? Timestamps.NONE : secondNanos + nanos;
    }

    private long parse(String time) {
        try {
            if (time.matches("\\d{10}")) {
                return Timestamps.ofEpoch(time);
            } else if (time.matches("\\w{3} +\\d\\d? [\\d:]{8}")) {
                return SECONDS.toNanos(withYear(time.split(" +", -1)).getEpochSecond());
            } else if (time.contains("T") && time.indexOf(' ') < 0) {
                return Timestamps.ofEpoch(
                        String.valueOf(OffsetDateTime.parse(time.replaceFirst("([-+]\\d\\d)(\\d\\d)$", "$1:$2"))
                                .toEpochSecond()));
            }
            return timestamps.nanos(time.replaceFirst("^[A-Za-z]{3} ", "").replaceFirst(":\\d\\d$", "$0 UTC"), 0);
        } catch (DateTimeException e) {
            return Timestamps.NONE;
        }
    }

    /** syslog's old form has neither year nor zone. It is read as UTC, and in the year nearest to the time before it. */
    private Instant withYear(String[] words) {
        MonthDay day = MonthDay.parse(words[0] + " " + words[1], DateTimeFormatter.ofPattern("MMM d", Locale.US));
        for (int year = horizon.atZone(ZoneOffset.UTC).getYear(); ; year--) {
            Instant time = day.atYear(year).atTime(LocalTime.parse(words[2])).toInstant(ZoneOffset.UTC);
            if (!time.isAfter(horizon)) {
                horizon = time.plus(HALF_A_YEAR);
                return time;
            }
        }
    }
}
