package dev.pghush.core.internal.count;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Series;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Keeps meters in a registry for series that come and go. One thread at a time may call it.
 *
 * @param <K> a series, with whatever else its tags depend on
 */
public final class SeriesMeters<K> {
    /** Micrometer holds the count only weakly. */
    private record Shown(Count count, List<Meter> meters) {}

    private final MeterRegistry registry;
    private final Function<K, Series> seriesOf;
    private final Function<K, Tags> moreTags;
    private final Map<K, Shown> shown = new HashMap<>();

    /** Registers nothing yet. */
    public SeriesMeters(MeterRegistry registry, Function<K, Series> seriesOf, Function<K, Tags> moreTags) {
        this.registry = registry;
        this.seriesOf = seriesOf;
        this.moreTags = moreTags;
    }

    /** Makes the meters read these figures, and removes those of all other series. */
    public void show(Map<K, Count> figures) {
        shown.entrySet().removeIf(old -> {
            boolean ended = !figures.containsKey(old.getKey());
            if (ended) {
                old.getValue().meters.forEach(registry::remove);
            }
            return ended;
        });
        figures.forEach((key, figure) -> copy(figure, shown.computeIfAbsent(key, this::register).count));
    }

    /** Gives one count the numbers of another. */
    public static void copy(Count from, Count to) {
        to.add(from.events() - to.events(), from.bytes() - to.bytes());
    }

    private Shown register(K key) {
        Series series = seriesOf.apply(key);
        Tags tags = tags(series).and(moreTags.apply(key));
        Count count = new Count();
        return new Shown(
                count,
                series.measure().counters().stream()
                        .<Meter>map(
                                counter -> FunctionCounter.builder(counter.name(), count, counter.value()::applyAsLong)
                                        .description(counter.description())
                                        .tags(tags)
                                        .register(registry))
                        .toList());
    }

    private static Tags tags(Series series) {
        Tags tags = Tags.empty();
        for (String label : series.measure().labels()) {
            tags = tags.and(label, series.label(label));
        }
        return tags;
    }
}
