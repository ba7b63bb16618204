package dev.pghush.server.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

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
