package dev.pghush.rules;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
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
        SessionIdentity who = Rules.notice("u", "", 1).identity();
        Map<String, Long> truth = new HashMap<>();
        for (int i = 0; i < 30_000; i++) {
            String function = "f" + (int) Math.pow(50_000, random.nextDouble());
            int bytes = 1 + random.nextInt(300);
            truth.merge(function, (long) bytes, Long::sum);
            Map<Field, String> texts = Map.of(Field.CONTEXT, "PL/pgSQL function " + function + "() line 1 at RAISE");
            watcher.settled(
                    new Example(Severity.NOTICE, Source.RAISE, texts, Phase.STATEMENT, who, bytes),
                    Verdict.PASS,
                    0,
                    0,
                    i);
        }
        long bound = truth.values().stream().mapToLong(bytes -> bytes).sum() / 1024;
        List<Offender> offenders = attribution.offenders(0);
        assertThat(offenders).hasSize(1024).allSatisfy(offender -> {
            assertThat(truth.remove(offender.origin().function()))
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
