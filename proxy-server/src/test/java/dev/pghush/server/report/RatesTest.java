package dev.pghush.server.report;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class RatesTest {
    private final Rates rates = Rates.NONE.then(Traffic.NONE, rows(200), SECONDS.toNanos(2));

    @Test
    void aLateReadingMakesNoSpikeAndOnlyTwoMinutesAreKept() {
        assertThat(rates.then(rows(200), rows(500), SECONDS.toNanos(6)).byKind().get("rows"))
                .containsExactly(50L, 50L, 50L, 100L);
        assertThat(rates.then(rows(200), rows(200), SECONDS.toNanos(3600))
                        .byKind()
                        .get("rows"))
                .hasSize(60)
                .containsOnly(0L);
    }

    @Test
    void aYoungReplicaAddsToTheLatestSteps() {
        assertThat(rates.then(rows(200), rows(220), SECONDS.toNanos(2))
                        .plus(rates)
                        .byKind()
                        .get("rows"))
                .containsExactly(110L, 100L);
    }

    private static Traffic rows(long bytes) {
        return new Traffic(Map.of("rows", bytes), 0, 0, 0, 0);
    }
}
