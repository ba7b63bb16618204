package dev.pghush.core.count;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class BooksMeterBinderTest {
    @Test
    void metersComeAndGoWithTheirSeriesAndEndWithTheBinder() throws Exception {
        Books books = new Books();
        MeterRegistry registry = new SimpleMeterRegistry();
        CompletableFuture<Void> added = new CompletableFuture<>();
        registry.config().onMeterAdded(meter -> added.complete(null));
        try (BooksMeterBinder binder = new BooksMeterBinder(books)) {
            binder.bindTo(registry);
            books.ledger().count(Measure.RULE_MATCHES, "old").add(3, 0);
            added.get(30, TimeUnit.SECONDS);
            books.retire(Set.of("old"));
            binder.refresh();
            assertThat(readings(registry)).containsExactly("_other 3.0");
        }
        assertThat(registry.getMeters()).isEmpty();
    }

    private static List<String> readings(MeterRegistry registry) {
        return registry.get("pghush.rule.matches").functionCounters().stream()
                .map(counter -> counter.getId().getTag("rule") + " " + counter.count())
                .toList();
    }
}
