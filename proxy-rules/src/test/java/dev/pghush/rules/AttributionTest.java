package dev.pghush.rules;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Offender;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class AttributionTest {
    @Property(seed = "1", tries = 10)
    void everyGroupsTrueBytesLieWithinItsStatedError(@ForAll long seed) {
        Random random = new Random(seed);
        Attribution attribution = new Attribution(List.of(), new Books(), 10);
        Watcher.SessionWatcher watcher = attribution.open(Rules.notice("u", "", 1));
        Map<String, Long> truth = new HashMap<>();
        for (int i = 0; i < 30_000; i++) {
            String text = "k"
                    + Integer.toString((int) Math.pow(50_000, random.nextDouble()), 10)
                            .chars()
                            .mapToObj(c -> Character.toString(c + 64))
                            .collect(joining());
            int bytes = 1 + random.nextInt(300);
            truth.merge(text, (long) bytes, Long::sum);
            watcher.settled(Rules.notice("u", text, bytes), Verdict.PASS, 0, 0, i);
        }
        long bound = truth.values().stream().mapToLong(bytes -> bytes).sum() / 1024;
        List<Offender> offenders = attribution.offenders(0);
        assertThat(offenders).hasSize(1024).allSatisfy(offender -> {
            assertThat(truth.remove(offender.origin().template().toString()))
                    .isBetween(offender.bytes(), offender.bytes() + offender.errorBytes());
            assertThat(offender.errorBytes()).isLessThanOrEqualTo(bound);
        });
        assertThat(truth.values()).isNotEmpty().allMatch(bytes -> bytes <= bound);
    }

    @Test
    void theRecentRateFollowsTheLastTenSeconds() {
        Attribution attribution = new Attribution(List.of(), new Books(), 10);
        Example notice = Rules.notice("u", "m", 100);
        Watcher.SessionWatcher watcher = attribution.open(notice);
        LongStream.range(0, 250).forEach(tenth -> watcher.settled(notice, Verdict.PASS, 0, 0, tenth * 100_000_000));
        assertThat(attribution.offenders(SECONDS.toNanos(25)).get(0).recentBytesPerSecond())
                .isEqualTo(1000);
        assertThat(attribution.offenders(SECONDS.toNanos(45)).get(0).recentBytesPerSecond())
                .isZero();
    }
}
