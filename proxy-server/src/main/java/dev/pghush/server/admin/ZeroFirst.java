package dev.pghush.server.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.pghush.core.count.Count;
import dev.pghush.core.internal.count.SeriesMeters;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Lets Prometheus see each counter at zero before it sees it rise. {@code rate} and {@code increase} know only the
 * differences between samples, so what a series has counted before its first sample would be lost to them. For a line of
 * code that floods once, that is everything.
 *
 * <p>So when a scrape finds a new series, it gets the figures of the scrape before, and the new series at zero. All figures
 * wait together, which keeps the books in balance. No counter ever falls.
 *
 * @param <K> a series
 */
final class ZeroFirst<K> {
    /** A first scrape after this long would take all that was ever counted for the rise of one interval. */
    private static final long YOUNG = MINUTES.toNanos(10);

    /** Behind a service mesh or NAT, a pair of servers has one address, and nothing in their requests tells them apart. */
    private static final int SERVERS_AT_AN_ADDRESS = 2;

    /** Scrapers whose addresses keep changing never come again. */
    private static final int MAX_READINGS = 4;

    private final long started;

    /** The address of each scrape that has read the zeros. */
    private List<String> readers = new ArrayList<>();

    /** The figures that are shown next if there is a new series by then. */
    private @Nullable Map<K, Count> taken;

    private @Nullable Map<K, Count> withZeros;

    /** {@code started} is a time in nanoseconds. */
    ZeroFirst(long started) {
        this.started = started;
    }

    /** What to show the scraper at an address. It may keep and change {@code present}. */
    Map<K, Count> shown(Map<K, Count> present, String scraper, long now) {
        if (withZeros != null
                && readers.size() < MAX_READINGS
                && Collections.frequency(readers, scraper) < SERVERS_AT_AN_ADDRESS) {
            return withZeros;
        }
        Map<K, Count> before = taken != null ? taken : now - started < YOUNG ? new HashMap<>() : present;
        withZeros = null;
        readers = new ArrayList<>();
        if (before.keySet().containsAll(present.keySet())) {
            // In place, because a new map that outlived each scrape would fill the old generation, and so stop the
            // sessions.
            before.keySet().retainAll(present.keySet());
            before.forEach((series, count) -> SeriesMeters.copy(requireNonNull(present.get(series)), count));
            taken = before;
            return present;
        }
        Count zero = new Count();
        present.keySet().forEach(series -> before.putIfAbsent(series, zero));
        taken = present;
        withZeros = before;
        return before;
    }

    /**
     * What to run once a scraper has read the figures that were last shown. One that gave up before their end, as it may
     * in a flood, has not seen the zeros.
     */
    Runnable receipt(String scraper) {
        List<String> ofTheseFigures = readers;
        return () -> ofTheseFigures.add(scraper);
    }
}
