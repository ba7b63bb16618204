package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Measure;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private final Metrics metrics = new Metrics("test");

    @Test
    void aRouteWithoutALabelIsShownBesideThoseThatReplacedItUntilItEnds() throws IOException {
        RouteFigures old = route("", 1);
        RouteFigures named = route("a", 2);
        String[] ofOld = {"pghush_cancel_requests_total 1.0", "pghush_sessions_active 1.0"};
        String[] ofNamed = {"pghush_cancel_requests_total{route=\"a\"} 2.0", "pghush_sessions_active{route=\"a\"} 2.0"};
        assertThat(scrape(old)).contains(ofOld);
        assertThat(scrape(named, old)).contains(ofOld).contains(ofNamed);
        assertThat(scrape(named)).contains(ofNamed).doesNotContain(ofOld);
        assertThat(scrape(old)).contains(ofOld).doesNotContain(ofNamed);
    }

    @Test
    void labelsStayTextAndTwoThatLookAlikeShareASeries() throws IOException {
        RouteFigures route = route("", 0);
        route.books()
                .ledger()
                .count(Measure.RECEIVED, "notice", "\"é\"", "a\nb")
                .add(1, 10);
        route.books()
                .ledger()
                .count(Measure.RECEIVED, "notice", "\"é\"", "a\\nb")
                .add(2, 20);
        assertThat(scrape(route))
                .filteredOn(line -> line.startsWith("pghush_notices_received_total"))
                .containsExactly(
                        "pghush_notices_received_total{database=\"\\\"é\\\"\",severity=\"notice\",user=\"a\\\\nb\"} 3.0");
    }

    private static RouteFigures route(String label, int number) {
        Books books = new Books();
        books.ledger().count(Measure.CANCELS).add(number, 0);
        return new RouteFigures(label, books, Map.of(), number, Map.of(), Map.of(), List.of());
    }

    private List<String> scrape(RouteFigures... routes) throws IOException {
        metrics.show(() -> List.of(routes));
        return new String(
                        metrics.scrape(null, Runnable::run)
                                .body()
                                .content()
                                .get()
                                .readAllBytes(),
                        UTF_8)
                .lines()
                .toList();
    }
}
