package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.detail.GroupDetails;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The details of all groups, in a room that is too small for them. */
class DetailsRoomTest {
    private static final int SIZE = 40_000;
    private static final Example LONG = new Example(
            Severity.NOTICE,
            Source.RAISE,
            Map.of(Field.MESSAGE, "ж".repeat(1000)),
            Phase.STATEMENT,
            new SessionIdentity("u", "d", "", InetAddress.getLoopbackAddress()),
            2100);

    private final ByteQuota room = new ByteQuota(SIZE);
    private final List<Details> light =
            Stream.generate(() -> details(false)).limit(100).toList();

    @Test
    void lightGroupsKeepToTheRoomAndLeaveSomeForAHeavyOne() {
        assertThat(light.stream()
                        .map(each -> each.snapshot(0).recent())
                        .filter(Objects::nonNull)
                        .mapToLong(recent -> requireNonNull(recent).notice().wireBytes(Field.MESSAGE))
                        .sum())
                .isBetween(SIZE / 4L, (long) SIZE);
        assertThat(details(false).snapshot(0).recent()).isNull();
        assertThat(requireNonNull(details(true).snapshot(0).recent()).notice().texts())
                .isEqualTo(LONG.texts());
    }

    @Test
    void aNoticeThatDoesNotFitWholeIsShortenedAndSaysSo() {
        light.forEach(Details::release);
        room.force(SIZE - 2000);
        GroupDetails.Recent recent = requireNonNull(details(true).snapshot(0).recent());
        assertThat(recent.shortened()).isTrue();
        assertThat(recent.notice().texts().get(Field.MESSAGE)).endsWith("ж [...]");
    }

    @Test
    void groupsThatLeaveGiveAllBack() {
        light.forEach(Details::release);
        assertThat(room.take(SIZE)).isTrue();
        assertThat(room.take(1)).isFalse();
    }

    private Details details(boolean heavy) {
        Details details = new Details(room, 0);
        details.add(LONG, LONG, heavy, 0);
        return details;
    }
}
