package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Count;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ZeroFirstTest {
    private final ZeroFirst<String> scrapes = new ZeroFirst<>(0);

    @Test
    void aNewSeriesIsShownAtZeroBesideTheEarlierFiguresAndThenAsItIs() {
        assertThat(twice(Map.of("a", 5L))).isEqualTo(Map.of("a", 0L));
        assertThat(twice(Map.of("a", 6L))).isEqualTo(Map.of("a", 6L));
        assertThat(twice(Map.of("a", 7L, "b", 9L))).isEqualTo(Map.of("a", 6L, "b", 0L));
        assertThat(twice(Map.of("a", 8L, "b", 9L, "c", 1L))).isEqualTo(Map.of("a", 7L, "b", 9L, "c", 0L));
        assertThat(twice(Map.of("a", 8L, "b", 9L, "c", 1L))).isEqualTo(Map.of("a", 8L, "b", 9L, "c", 1L));
    }

    @Test
    void eachOfAPairOfScrapersSeesTheZero() {
        assertThat(Stream.of("p", "q", "p", "q", "p", "q")
                        .map(scraper -> shown(scraper, Map.of("a", 5L)).get("a")))
                .containsExactly(0L, 0L, 0L, 0L, 5L, 5L);
    }

    @Test
    void eachOfAPairAtOneAddressSeesTheZero() {
        assertThat(Stream.of("mesh", "mesh", "mesh", "mesh")
                        .map(scraper -> shown(scraper, Map.of("a", 5L)).get("a")))
                .containsExactly(0L, 0L, 5L, 5L);
    }

    @Test
    void aScraperWhoseAddressKeepsChangingGetsTheFiguresToo() {
        assertThat(IntStream.range(0, 6)
                        .mapToObj(i -> shown("p" + i, Map.of("a", 5L)).get("a")))
                .containsExactly(0L, 0L, 0L, 0L, 5L, 5L);
    }

    @Test
    void aProxyThatIsFirstScrapedAfterDaysDoesNotShowItsPastAsNew() {
        assertThat(scrapes.shown(figures(Map.of("a", 5L)), "p", HOURS.toNanos(48))
                        .values())
                .extracting(Count::bytes)
                .containsExactly(5L);
    }

    @Property(seed = "1", tries = 200)
    void noCounterFallsAndEachIsFirstShownAtZero(@ForAll long seed) {
        Random random = new Random(seed);
        ZeroFirstTest fresh = new ZeroFirstTest();
        Map<String, Long> present = new HashMap<>();
        Map<String, Long> before = Map.of();
        for (int i = 0; i < 40; i++) {
            present.merge("s" + random.nextInt(10), 1L + random.nextInt(9), Long::sum);
            Map<String, Long> now = fresh.shown("p" + random.nextInt(3), present);
            assertThat(now.keySet()).containsAll(before.keySet());
            for (String series : now.keySet()) {
                assertThat(now.get(series))
                        .isBetween(
                                before.getOrDefault(series, 0L), before.containsKey(series) ? present.get(series) : 0);
            }
            before = now;
        }
    }

    /** What two scrapes from one address both show. */
    private Map<String, Long> twice(Map<String, Long> present) {
        Map<String, Long> first = shown("p", present);
        assertThat(shown("p", present)).isEqualTo(first);
        return first;
    }

    private Map<String, Long> shown(String scraper, Map<String, Long> present) {
        Map<String, Count> shown = scrapes.shown(figures(present), scraper, 1);
        scrapes.receipt(scraper).run();
        return shown.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, each -> each.getValue().bytes()));
    }

    private static Map<String, Count> figures(Map<String, Long> bytesBySeries) {
        Map<String, Count> figures = new HashMap<>();
        bytesBySeries.forEach((series, bytes) ->
                figures.computeIfAbsent(series, key -> new Count()).add(0, bytes));
        return figures;
    }
}
