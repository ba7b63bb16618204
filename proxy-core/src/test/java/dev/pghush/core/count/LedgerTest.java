package dev.pghush.core.count;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.memory.ByteQuota;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LedgerTest {
    @Test
    void aRetiredRuleFoldsIntoOtherAndStartsAnewIfItComesBack() {
        Ledger ledger = new Ledger(new ByteQuota(1 << 20));
        suppress(ledger, "old", "u", 10);
        ledger.retire(Set.of("old"));
        assertThat(bytes(ledger)).isEqualTo(Map.of("_other u", 10L));
        suppress(ledger, "old", "u", 5);
        assertThat(bytes(ledger)).isEqualTo(Map.of("_other u", 15L));
        ledger.retire(Set.of());
        suppress(ledger, "old", "u", 1);
        assertThat(bytes(ledger)).isEqualTo(Map.of("_other u", 15L, "old u", 1L));
    }

    @Test
    void aFullRoomCostsTheUsersNameAndThenTheRulesButNoByte() {
        Ledger ledger = new Ledger(new ByteQuota(16_000));
        for (int rule = 0; rule < 100; rule++) {
            for (int user = 0; user < 100; user++) {
                suppress(ledger, "r" + rule, "u" + user, 1);
            }
        }
        Map<String, Long> bytes = bytes(ledger);
        assertThat(bytes)
                .hasSize(101)
                .containsEntry("r0 u0", 1L)
                .containsEntry("r1 _other", 100L)
                .containsKey("_other _other");
        assertThat(bytes.values().stream().mapToLong(each -> each).sum()).isEqualTo(10_000);
    }

    @Test
    void retiredRulesGiveTheirRoomBack() {
        Ledger ledger = new Ledger(new ByteQuota(1600));
        for (int rule = 0; rule < 100; rule++) {
            ledger.retire(Set.of("r" + (rule - 1)));
            suppress(ledger, "r" + rule, "u", 1);
        }
        assertThat(bytes(ledger)).isEqualTo(Map.of("_other u", 99L, "r99 u", 1L));
    }

    @Test
    void retiringBesideACountingThreadLosesNothingAndOtherNeverFalls() {
        Books books = new Books();
        CompletableFuture<Void> counting = CompletableFuture.runAsync(() -> {
            for (int i = 0; i < 1_000_000; i++) {
                suppress(books.ledger(), i % 2 == 0 ? "a" : "b", "u", 1);
            }
        });
        Series other = new Series(Measure.SUPPRESSED, List.of("_other", "notice", "db", "u"));
        long before = 0;
        for (int i = 0; !counting.isDone(); i++) {
            books.retire(Set.of(i % 2 == 0 ? "a" : "b"));
            long now = books.totals().getOrDefault(other, new Count()).bytes();
            assertThat(now).isGreaterThanOrEqualTo(before);
            before = now;
        }
        counting.join();
        assertThat(books.total(Measure.SUPPRESSED).bytes()).isEqualTo(1_000_000);
    }

    private static void suppress(Ledger ledger, String rule, String user, int bytes) {
        ledger.ofRule(Measure.SUPPRESSED, rule, "notice", "db", user).add(1, bytes);
    }

    private static Map<String, Long> bytes(Ledger ledger) {
        Map<String, Long> sums = new HashMap<>();
        ledger.forEach((series, count) ->
                sums.merge(series.label("rule") + " " + series.label("user"), count.bytes(), Long::sum));
        return sums;
    }
}
