package dev.pghush.rules.internal.tally;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.Example;
import java.net.InetAddress;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The details of all tallies, in a quota that is too small for them. */
class DetailsQuotaTest {
    private static final int SIZE = 40_000;
    private static final Example LONG = new Example(
            Severity.NOTICE,
            Source.RAISE,
            Map.of(Field.MESSAGE, "ж".repeat(1000)),
            Phase.STATEMENT,
            new SessionIdentity("u", "d", "", InetAddress.getLoopbackAddress()),
            2100);

    private final ByteQuota quota = new ByteQuota(SIZE);
    private final List<Details> light =
            Stream.generate(() -> details(false)).limit(100).toList();

    @Test
    void lightTalliesKeepToTheQuotaAndLeaveSomeForAHeavyOne() {
        assertThat(light.stream()
                        .flatMap(each -> recent(each).stream())
                        .mapToLong(recent -> 2L * recent.message().length())
                        .sum())
                .isBetween(SIZE / 4L, (long) SIZE);
        assertThat(recent(details(false))).isEmpty();
        assertThat(recent(details(true)).get(0).message())
                .isEqualTo(LONG.texts().get(Field.MESSAGE));
    }

    @Test
    void aNoticeThatDoesNotFitWholeIsShortenedAndSaysSo() {
        light.forEach(Details::release);
        quota.force(SIZE - 2000);
        SiteDetails.Recent recent = recent(details(true)).get(0);
        assertThat(recent.shortened()).isTrue();
        assertThat(recent.message()).endsWith("ж [...]");
    }

    @Test
    void talliesThatLeaveGiveAllBack() {
        light.forEach(Details::release);
        assertThat(quota.take(SIZE)).isTrue();
        assertThat(quota.take(1)).isFalse();
    }

    private static List<SiteDetails.Recent> recent(Details details) {
        return details.read("", route -> Optional.empty(), new Moment(0, Instant.EPOCH), "here")
                .recent();
    }

    private Details details(boolean heavy) {
        Details details = new Details(quota, 0);
        details.add(LONG, LONG, heavy, 0);
        return details;
    }
}
