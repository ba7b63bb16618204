package dev.pghush.rules.internal.mute;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.mute.SampleRole;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SamplerTest {
    private final Random random = new Random(1);

    @Test
    void theFirstSessionIsDrawnAndOneOfEachLaterRunAtAnyPlace() {
        Sampler sampler = new Sampler("m", 25, random);
        List<Integer> drawn = IntStream.range(0, 25 * 400)
                .filter(i -> sampler.join().sampled())
                .boxed()
                .toList();
        assertThat(drawn)
                .startsWith(0)
                .extracting(i -> i / 25)
                .isEqualTo(IntStream.range(0, 400).boxed().toList());
        assertThat(drawn.stream().map(i -> i % 25).distinct()).hasSize(25);
    }

    /** Of 50 links, some flood ten times as much. A caller opens them again and again, always in one order. */
    @ParameterizedTest
    @CsvSource({"1, 20", "1, 100", "5, 20", "5, 100", "5, 400", "25, 20", "25, 100", "45, 100"})
    void onLinksThatDifferTenfoldTheStatedErrorHoldsInNineteenCasesOfTwenty(int heavy, int callers) {
        int held = 0;
        for (int trial = 0; trial < 200; trial++) {
            Sampler sampler = new Sampler("m", 25, random);
            long truth = 0;
            for (int link = 0; link < 50 * callers; link++) {
                SampleRole session = sampler.join();
                for (int requests = 2 + random.nextInt(2); requests > 0; requests--) {
                    long bytes = link % 50 >= 50 - heavy ? 1_000_000 : 100_000;
                    session.answered(session.sampled() ? bytes : 0);
                    truth += session.sampled() ? 0 : bytes;
                }
            }
            SampleSums sums = sampler.sums();
            assertThat(sums.relativeError()).isLessThan(callers >= 100 ? 0.35 : 1);
            held += Math.abs(sums.estimate() - truth) <= sums.relativeError() * sums.estimate() ? 1 : 0;
        }
        assertThat(held).isGreaterThanOrEqualTo(190);
    }

    @Test
    void aFewSessionsAreTooFewHoweverAlikeOrBusy() {
        Sampler sampler = new Sampler("m", 2, random);
        for (int i = 0; i < 200; i++) {
            SampleRole session = sampler.join();
            IntStream.range(0, i < 10 ? 10_000 : 1).forEach(request -> session.answered(session.sampled() ? 100 : 0));
        }
        assertThat(sampler.sums().estimate()).isEqualTo(100 * (5 * 10_000 + 95));
        assertThat(sampler.sums().tooSmall()).isTrue();
    }
}
