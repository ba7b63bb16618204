package dev.pghush.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RatioTest {
    @Test
    void noiseAloneIsCalledDifferentOnceInTwentyAndAPlantedCostIsFound() {
        assertThat(verdicts(1.00).getOrDefault("undecided", 0L)).isBetween(930L, 970L);
        assertThat(verdicts(0.97).getOrDefault("slower", 0L)).isGreaterThan(900);
    }

    /** A thousand comparisons of 12 starts with 6 rounds. Each start has a bias of its own, and both sides drift alike. */
    private static Map<String, Long> verdicts(double factor) {
        Random random = new Random(1);
        return Stream.generate(() -> {
                    double[] reference = random.doubles(72, 50, 100).toArray();
                    double[] biases = DoubleStream.generate(() -> 0.015 * random.nextGaussian())
                            .limit(12)
                            .toArray();
                    double[] subject = IntStream.range(0, 72)
                            .mapToDouble(
                                    i -> factor * reference[i] * Math.exp(biases[i / 6] + 0.04 * random.nextGaussian()))
                            .toArray();
                    return Ratio.of(subject, reference, 6).verdict("faster", "slower");
                })
                .limit(1000)
                .collect(Collectors.groupingBy(verdict -> verdict, Collectors.counting()));
    }
}
