package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.pghush.core.count.Count;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Lets Prometheus see each counter at zero before it sees it rise. {@code rate} and {@code increase} know only the
 * differences between samples, so what a series has counted before its first sample would be lost to them. For a line of
 * code that floods once, that is everything.
 *
 * <p>So when a scrape finds a new series, it gets the figures of the scrape before, and the new series at zero. All figures
 * wait together, which keeps the books in balance. They wait until a scraper that has read them comes again, so that each of
 * a pair sees the zero. No counter ever falls.
 */
final class ZeroFirst {
    /** A first scrape after this long would take all that was ever counted for the rise of one interval. */
    private static final long YOUNG = MINUTES.toNanos(10);

    /** Scrapers whose addresses keep changing never come a second time. */
    private static final int MAX_SCRAPERS = 4;

    private final long started;
    private final Set<String> haveSeenZeros = new HashSet<>();

    /** The figures that are shown next if there is a new series by then. */
    private @Nullable Map<Exposition.Key, Count> taken;

    private @Nullable Map<Exposition.Key, Count> withZeros;

    /** {@code started} is a time in nanoseconds. */
    ZeroFirst(long started) {
        this.started = started;
    }

    /** What to show a scraper, given the present figures. */
    Map<Exposition.Key, Count> shown(Map<Exposition.Key, Count> present, String scraper, long now) {
        if (withZeros != null && haveSeenZeros.size() < MAX_SCRAPERS && !haveSeenZeros.contains(scraper)) {
            return withZeros;
        }
        Map<Exposition.Key, Count> before = taken != null ? taken : now - started < YOUNG ? Map.of() : present;
        taken = present;
        withZeros = null;
        haveSeenZeros.clear();
        if (before.keySet().containsAll(present.keySet())) {
            return present;
        }
        Map<Exposition.Key, Count> held = new HashMap<>(before);
        Count zero = new Count();
        present.keySet().forEach(key -> held.putIfAbsent(key, zero));
        withZeros = held;
        return held;
    }

    /** A scraper has read some figures to their end. One that gave up before that, as it may in a flood, has not seen them. */
    @SuppressWarnings("ReferenceEquality") // Only the very figures that are being held count.
    void delivered(Map<Exposition.Key, Count> figures, String scraper) {
        if (figures == withZeros) {
            haveSeenZeros.add(scraper);
        }
    }
}
