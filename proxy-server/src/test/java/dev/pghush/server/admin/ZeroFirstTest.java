package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ZeroFirstTest {
    private final ZeroFirst scrapes = new ZeroFirst(0);

    @Test
    void aNewSeriesIsShownAtZeroBesideTheEarlierFiguresAndThenAsItIs() {
        assertThat(shown("p", Map.of("a", 5L))).isEqualTo(Map.of("a", 0L));
        assertThat(shown("p", Map.of("a", 6L))).isEqualTo(Map.of("a", 6L));
        assertThat(shown("p", Map.of("a", 7L, "b", 9L))).isEqualTo(Map.of("a", 6L, "b", 0L));
        assertThat(shown("p", Map.of("a", 8L, "b", 9L, "c", 1L))).isEqualTo(Map.of("a", 7L, "b", 9L, "c", 0L));
        assertThat(shown("p", Map.of("a", 8L, "b", 9L, "c", 1L))).isEqualTo(Map.of("a", 8L, "b", 9L, "c", 1L));
    }

    @Test
    void eachOfAPairOfScrapersSeesTheZero() {
        assertThat(Stream.of("p", "q", "p", "q")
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

    private Map<String, Long> shown(String scraper, Map<String, Long> present) {
        Map<Exposition.Key, Count> shown = scrapes.shown(figures(present), scraper, 1);
        scrapes.delivered(shown, scraper);
        return shown.entrySet().stream()
                .collect(toMap(
                        each -> each.getKey().route(), each -> each.getValue().bytes()));
    }

    private static Map<Exposition.Key, Count> figures(Map<String, Long> bytesByRoute) {
        Map<Exposition.Key, Count> figures = new HashMap<>();
        bytesByRoute.forEach((route, bytes) -> figures.computeIfAbsent(
                        new Exposition.Key(route, new Series(Measure.DOWNSTREAM_SENT, List.of())), key -> new Count())
                .add(0, bytes));
        return figures;
    }
}
