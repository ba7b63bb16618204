package dev.pghush.core.internal.tally;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RankingTest {
    private record Counted(String key, long bytes, long errorBytes) implements Row<Counted> {
        @Override
        public Counted plus(Counted other) {
            return new Counted(key, bytes + other.bytes, errorBytes + other.errorBytes);
        }

        @Override
        public Counted plusError(long more) {
            return new Counted(key, bytes, errorBytes + more);
        }
    }

    private static final class Named extends HeavyHitters.Tally {
        final String name;

        Named(String name) {
            this.name = name;
        }
    }

    @Test
    void aRowMayHaveMissedWhatThePartsThatLackItDoNotList() {
        Ranking<Counted> merged = Ranking.merge(List.of(
                new Ranking<>(List.of(new Counted("a", 100, 4), new Counted("b", 20, 0)), 10),
                new Ranking<>(List.of(new Counted("b", 90, 1)), 7)));

        assertThat(merged.rows()).containsExactly(new Counted("b", 110, 1), new Counted("a", 100, 11));
        assertThat(merged.unlistedBytes()).isEqualTo(17);
    }

    @Test
    void theTruthLiesWithinTheBoundsOverThreadsAndShortenedReplicas() {
        for (int seed = 0; seed < 50; seed++) {
            Random random = new Random(seed);
            Map<String, Long> truth = new HashMap<>();
            Ranking<Counted> fleet = Ranking.merge(Stream.generate(
                            () -> Ranking.merge(List.of(thread(random, truth), thread(random, truth)))
                                    .first(1 + random.nextInt(40)))
                    .limit(3)
                    .toList());

            assertThat(fleet.rows().get(0).key()).isEqualTo("0");
            for (Counted row : fleet.rows()) {
                assertThat(truth.remove(row.key())).isBetween(row.bytes(), row.bytes() + row.errorBytes());
            }
            assertThat(truth.values()).isNotEmpty().allMatch(bytes -> bytes <= fleet.unlistedBytes());
        }
    }

    /** Counts skewed traffic of 200 keys in a table of 16. */
    private static Ranking<Counted> thread(Random random, Map<String, Long> truth) {
        HeavyHitters<Named> table = new HeavyHitters<>(16);
        for (int i = 0; i < 1000; i++) {
            int key = (int) (200 * Math.pow(random.nextDouble(), 4));
            Named tally = table.find(key);
            if (tally == null) {
                tally = new Named(String.valueOf(key));
                table.admit(key, tally);
            }
            long bytes = 1L + random.nextInt(500);
            table.add(tally, bytes);
            truth.merge(tally.name, bytes, Long::sum);
        }
        return table.ranking(tally -> new Counted(tally.name, tally.bytes(), tally.errorBytes()));
    }
}
