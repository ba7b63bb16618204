package dev.pghush.server.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BaselineTest {
    private static final FloodingSite SYNC = new FloodingSite("billing.sync notice", "billing.sync:4", 5003, 771_234);
    private static final FloodingSite ODD = new FloodingSite("a: 1 b warning", "a: 1 b:9", 120, 9000);

    @Test
    void theFileIsSortedAndRoundedAndIsReadAfterAWindowsEditor() throws IOException {
        String text = new Baseline(List.of(SYNC, ODD)).text();
        assertThat(text.lines().skip(2))
                .containsExactly(
                        "a: 1 b warning: 120 notices, 9000 bytes", "billing.sync notice: 5100 notices, 780000 bytes");
        assertThat(Baseline.parse("\ufeff" + text.replace("\n", " \r\n\r\n"), "f")
                        .text())
                .isEqualTo(text);
    }

    @Test
    void aFloodMayMoveAndDoubleButNoMore() {
        Baseline baseline = new Baseline(List.of(SYNC, ODD));
        List<FloodingSite> doubled = List.of(new FloodingSite(SYNC.key(), "billing.sync:40", 10_006, 1_500_000));
        assertThat(baseline.objections(doubled)).isEmpty();
        assertThat(baseline.gone(doubled)).isOne();
        assertThat(baseline.objections(List.of(
                        new FloodingSite(SYNC.key(), "billing.sync:40", 10_007, 1_500_000),
                        new FloodingSite(ODD.key(), "a:9", 120, 18_001))))
                .hasSize(2)
                .allMatch(sentence -> sentence.matches("Grown flood: (a:9|billing.sync:40) sent .*"));
    }

    @Test
    void aSecondLoopInAKnownFunctionIsNew() {
        assertThat(new Baseline(List.of(SYNC))
                        .objections(List.of(SYNC, new FloodingSite(SYNC.key(), "billing.sync:7", 200, 30_000))))
                .singleElement()
                .asString()
                .contains("New flood", "billing.sync:7 sent 200 notices");
    }

    @Test
    void aStatementsLineIsReadBackWhateverItsNames() throws IOException {
        StatementCost odd = new StatementCost(
                "00000000000000ff", "select \"x: 1 notices, 2 bytes", 10, 10, 500, Map.of("\"a\\\": 5, \\\"b\"", 400L));
        String text = new Baseline(List.of(SYNC), List.of(odd, cost("1", "", 1, 1000))).text();
        Baseline read = Baseline.parse("\ufeff" + text.replace("\n", " \r\n"), "f");
        assertThat(read.statements).contains(odd);
        assertThat(read.text()).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        1 | select a from t    | 100 | 4000 |
        1 | select a from t    | 100 | 4001 | Grown
        1 | select a from t    | 999 | 2000 |
        1 | select a from t    | 1000 | 2000 | Repeated
        1 | select a from t    | 1 | 99999 |
        2 | select a from u    | 500 | 2000 |
        2 | select a from u    | 501 | 2000 | New
        2 | select a, b from t | 900 | 2100 |
        2 | select a, b from t | 100 | 4001 | Grown
        """)
    void aStatementFailsOnlyBeyondItsLimitsAndMayGainASmallColumn(
            String id, String sql, int calls, int bytesEach, String verdict) {
        Baseline baseline = new Baseline(List.of(), List.of(cost("1", "select a from t", 100, 2000)));
        assertThat(baseline.objectionsTo(List.of(cost(id, sql, calls, bytesEach))).stream()
                        .map(reason -> reason.split(" ", 2)[0])
                        .findFirst())
                .isEqualTo(Optional.ofNullable(verdict));
    }

    private static StatementCost cost(String id, String sql, int calls, int bytesEach) {
        return new StatementCost(id.repeat(16), sql, calls, calls, bytesEach, Map.of());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        update t set a = ? returning id       | update t set a = ? returning id, body       | true
        insert into t (a) values (?)          | insert into t (a, b) values (?, ?) returning * | true
        select extract(day from a) from t     | select extract(day from a), body from t     | true
        select a is distinct from b, c from t | select a is distinct from b, c, body from t | true
        select a from t                       | select * from t                             | true
        select count(*) from t                | select id, body from t                      | false
        update t set a = ? returning id       | update u set a = ? returning id, body       | false
        """)
    void aStatementWithMoreColumnsIsHeldToTheOneThatItReplacesEvenIfThatStillComes(
            String before, String after, boolean replaces) {
        Baseline baseline = new Baseline(List.of(), List.of(cost("1", before, 100, 100)));
        assertThat(baseline.objectionsTo(List.of(cost("2", after, 100, 3000), cost("1", before, 1, 100))))
                .hasSize(replaces ? 1 : 0)
                .allMatch(reason -> reason.startsWith("Grown") && reason.contains("It replaces " + before));
    }

    @Test
    void theSameRowsInFewerCallsPassAndMoreRowsAreNamedAsTheCause() {
        Baseline baseline = new Baseline(List.of(), List.of(fetching(40, 4000, 5000)));
        assertThat(baseline.objectionsTo(List.of(fetching(2, 4000, 100_000)))).isEmpty();
        assertThat(baseline.objectionsTo(List.of(fetching(2, 4000, 900_000)))).hasSize(1);
        assertThat(baseline.objectionsTo(List.of(fetching(40, 12_000, 15_000))))
                .singleElement()
                .asString()
                .endsWith("It gives 300 rows a call, and gave 100.");
    }

    private static StatementCost fetching(int calls, int rows, int bytesEach) {
        return new StatementCost("1".repeat(16), "select a from t", calls, rows, bytesEach, Map.of());
    }

    @Test
    void aQueryIsRecordedHoweverRareSoThatALoopAroundItFails() {
        assertThat(cost("1", "SELECT name FROM authors WHERE id = ?", 5, 90).matters())
                .isTrue();
        assertThat(cost("1", "create table t (a int)", 1, 20).matters()).isFalse();
    }

    @Test
    void aFileThatCannotBeUsedIsRefusedWithItsCause() {
        assertThatIOException().isThrownBy(() -> Baseline.parse("", "f")).withMessageContaining("is no baseline");
        assertThatIOException()
                .isThrownBy(() -> Baseline.parse("pghush baseline 3\n", "f"))
                .withMessageContaining("version 3");
        assertThatIOException()
                .isThrownBy(() -> Baseline.parse("pghush baseline 1\n<<<<<<< HEAD\n", "f"))
                .withMessageStartingWith("f:2: expected");
    }
}
