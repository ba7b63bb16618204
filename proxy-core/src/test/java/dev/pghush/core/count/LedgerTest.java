package dev.pghush.core.count;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.count.SharedBooks;
import dev.pghush.core.internal.memory.ByteQuota;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LedgerTest {
    @Test
    void aRetiredRuleFoldsIntoOtherAndStartsAnewIfItComesBack() {
        Books books = books(1 << 20);
        suppress(books, "old", "u", 10);
        books.retire(Set.of("old"));
        assertThat(bytes(books)).isEqualTo(Map.of("_other u", 10L));
        suppress(books, "old", "u", 5);
        assertThat(bytes(books)).isEqualTo(Map.of("_other u", 15L));
        books.retire(Set.of());
        suppress(books, "old", "u", 1);
        assertThat(bytes(books)).isEqualTo(Map.of("_other u", 15L, "old u", 1L));
    }

    @Test
    void aFullQuotaCostsTheUsersNameAndThenTheRulesButNoByte() {
        Books books = books(171_000);
        for (int rule = 0; rule < 100; rule++) {
            for (int user = 0; user < 100; user++) {
                suppress(books, "r" + rule, "u" + user, 1);
            }
        }
        Map<String, Long> bytes = bytes(books);
        assertThat(bytes)
                .hasSize(101)
                .containsEntry("r0 u0", 1L)
                .containsEntry("r1 _other", 100L)
                .containsKey("_other _other");
        assertThat(bytes.values().stream().mapToLong(each -> each).sum()).isEqualTo(10_000);
    }

    @Test
    void retiredRulesGiveTheirBytesBack() {
        Books books = books(17_100);
        for (int rule = 0; rule < 100; rule++) {
            books.retire(Set.of("r" + (rule - 1)));
            suppress(books, "r" + rule, "u", 1);
        }
        assertThat(bytes(books)).isEqualTo(Map.of("_other u", 99L, "r99 u", 1L));
    }

    @Test
    void retiringBesideACountingThreadLosesNothingAndOtherNeverFalls() {
        Books books = new Books();
        CompletableFuture<Void> counting = CompletableFuture.runAsync(() -> {
            for (int i = 0; i < 1_000_000; i++) {
                suppress(books, i % 2 == 0 ? "a" : "b", "u", 1);
            }
        });
        Series other = new Series(Measure.SUPPRESSED, List.of("_other", "notice", "db", "u"));
        long before = 0;
        long sumBefore = 0;
        for (int i = 0; !counting.isDone(); i++) {
            books.retire(Set.of(i % 2 == 0 ? "a" : "b"));
            long now = books.totals().getOrDefault(other, new Count()).bytes();
            long sum = books.total(Measure.SUPPRESSED).bytes();
            assertThat(sum).isBetween(sumBefore, 1_000_000L);
            sumBefore = sum;
            assertThat(now).isGreaterThanOrEqualTo(before);
            before = now;
        }
        counting.join();
        assertThat(books.total(Measure.SUPPRESSED).bytes()).isEqualTo(1_000_000);
    }

    @Test
    void aSecondThreadPaysForItsCountsButNotForTheMetersAgain() {
        Books books = books(171_000);
        Runnable fifty = () -> IntStream.range(0, 50).forEach(user -> suppress(books, "r", "u" + user, 1));
        fifty.run();
        CompletableFuture.runAsync(fifty).join();
        assertThat(bytes(books)).hasSize(50).containsEntry("r u49", 2L);
    }

    @Test
    void releasedBooksLeaveTheQuotaAsTheyFoundIt() {
        ByteQuota quota = new ByteQuota(17_100);
        Books books = SharedBooks.open(quota);
        IntStream.range(0, 50).forEach(i -> suppress(books, "r" + i % 5, "u" + i, 1));
        books.retire(Set.of("r0"));
        suppress(books, "r0", "u0", 1);
        books.retire(Set.of("r1"));
        SharedBooks.release(books);
        assertThat(quota.take(17_100)).isTrue();
        assertThat(quota.take(1)).isFalse();
    }

    @Test
    void aReaderThatStopsHalfWayHoldsUpNoThreadThatCounts() {
        Books books = new Books();
        suppress(books, "old", "u", 1);
        Ledger ledger = books.ledger();
        ledger.forEach((series, count) -> assertThat(CompletableFuture.runAsync(() -> {
                    books.retire(Set.of("old"));
                    ledger.ofRule(Measure.SUPPRESSED, "new", "notice", "db", "u");
                }))
                .succeedsWithin(Duration.ofSeconds(10)));
        assertThat(bytes(books)).isEqualTo(Map.of("_other u", 1L, "new u", 0L));
    }

    private static Books books(long bytes) {
        return SharedBooks.open(new ByteQuota(bytes));
    }

    private static void suppress(Books books, String rule, String user, int bytes) {
        books.ledger().ofRule(Measure.SUPPRESSED, rule, "notice", "db", user).add(1, bytes);
    }

    private static Map<String, Long> bytes(Books books) {
        Map<String, Long> sums = new HashMap<>();
        books.totals()
                .forEach((series, count) ->
                        sums.merge(series.label("rule") + " " + series.label("user"), count.bytes(), Long::sum));
        return sums;
    }
}
