package dev.pghush.rules.internal.template;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.rules.text.Template;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LearnerTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            row 1 of 3 done~row 22 of 3 done                                | row <n> of 3 done
            importing ann@example.org~importing bo.li@example.org           | importing <text>
            Ann Lee paid 1.50 today~Bo paid -7 today~Cy de Vos paid 3 today | <text> paid <n> today
            new row: (1,ann,DE)~new row: (2,"Bo Li",DE)                     | new row: (<n>,<text>,DE)
            got {"a": 1, "b": [1]} again~got {"a": 2, "b": []} again        | got {"a": <n>, "b": [<text>]} again
            tenant "acme": key=x1~tenant "acme": key=y                      | tenant "acme": key=<text>
            正在导入客户王伟。~正在导入客户李娜。                                | 正在导入客户<text>。
            left  right~left x y right                                      | left <text> right
            apples~12 pears                                                 | <text>
            """)
    void theWordsThatNeverVaryStay(String messages, String template) {
        Learner learner = learn(messages.split("~"));
        assertThat(new Template(learner.encoded())).hasToString(template);
    }

    @Test
    void onlyTheStartOfALongMessageIsLearned() {
        String row = " and more".repeat(10_000);
        Learner learner = learn("row 1:" + row, "row 2:" + row + "!");
        assertThat(new Template(learner.encoded()).toString())
                .startsWith("row <n>: and more")
                .endsWith("...")
                .hasSizeLessThan(400);
    }

    private static Learner learn(String... messages) {
        Tokens scratch = new Tokens();
        Learner learner = new Learner(messages[0], scratch);
        for (String message : messages) {
            learner.see(message, scratch);
        }
        return learner;
    }
}
