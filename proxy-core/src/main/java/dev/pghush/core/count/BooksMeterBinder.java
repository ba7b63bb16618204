package dev.pghush.core.count;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.count.SeriesMeters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.LoggerFactory;

/**
 * Publishes some books as Micrometer's counters. Series come and go with the traffic and the rules, so a thread of its own
 * brings the meters up to date each second, and no event loop ever calls a registry. No other class needs Micrometer.
 */
public final class BooksMeterBinder implements MeterBinder, AutoCloseable {
    private final Books books;
    private final Tags tags;
    private final List<SeriesMeters<Series>> bound = new ArrayList<>();
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("pghush-meters", true));

    /** {@code tags} are names and values in turn. They tell these books from others in the same registry. */
    public BooksMeterBinder(Books books, String... tags) {
        this.books = books;
        this.tags = Tags.of(tags);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It ends with its thread.
    public synchronized void bindTo(MeterRegistry registry) {
        if (bound.isEmpty()) {
            thread.scheduleWithFixedDelay(this::refreshOrLog, 1, 1, SECONDS);
        }
        bound.add(new SeriesMeters<>(registry, series -> series, series -> tags));
        refresh();
    }

    /** Brings the meters up to date now. */
    public synchronized void refresh() {
        Map<Series, Count> totals = books.totals();
        bound.forEach(meters -> meters.show(totals));
    }

    /** Removes its meters and ends its thread. */
    @Override
    public synchronized void close() {
        thread.shutdownNow();
        bound.forEach(meters -> meters.show(Map.of()));
        bound.clear();
    }

    private void refreshOrLog() {
        try {
            refresh();
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(BooksMeterBinder.class)
                    .warn("The meters could not be updated. It is tried again.", e);
        }
    }
}
