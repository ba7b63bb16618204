package dev.pghush.core.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FloodPacerTest {
    private static final long MILLI = 1_000_000;

    private final FloodPacer pacer = new FloodPacer();

    @Test
    void aPauseIsASmallPartOfTheFloodsAgeAndAtMostFourMilliseconds() {
        assertThat(LongStream.of(0, MILLI / 10, MILLI, 16 * MILLI, 9000 * MILLI)
                        .map(now -> pacer.pauseAfter(1, true, false, 100, now)))
                .containsExactly(0L, 0L, 0L, MILLI, 4 * MILLI);
    }

    @Test
    void nothingButAFloodThatIsBeingSuppressedIsPaused() {
        pacer.pauseAfter(1, true, false, 100, 0);
        assertThat(pacer.pauseAfter(1, true, true, 100, 90 * MILLI))
                .as("something passed")
                .isZero();
        assertThat(pacer.pauseAfter(1, true, false, 1 << 20, 90 * MILLI))
                .as("a backlog")
                .isZero();
        assertThat(pacer.pauseAfter(2, true, false, 100, 90 * MILLI))
                .as("another statement")
                .isZero();
        assertThat(pacer.pauseAfter(2, false, false, 100, 180 * MILLI))
                .as("no notice")
                .isZero();
    }
}
