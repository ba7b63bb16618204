package dev.pghush.rules.internal.template;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.rules.text.Template;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LearnerTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            row 1 of 3 done~row 22 of 3 done                                | row <n> of 3 done            | `^row -?[\\d.]+ of -?[\\d.]+ done$`
            importing ann@example.org~importing bo.li@example.org           | importing <text>             | `^importing `
            Ann Lee paid 1.50 today~Bo paid -7 today~Cy de Vos paid 3 today | <text> paid <n> today        | ` paid -?[\\d.]+ today$`
            new row: (1,ann,DE)~new row: (2,"Bo Li",DE)                     | new row: (<n>,<text>,DE)     | `^new row: `
            got {"a": 1, "b": [1]} again~got {"a": 2, "b": []} again        | got {"a": <n>, "b": [<text>]} again | `^got (?s:.*) again$`
            tenant "acme": key=x1~tenant "acme": key=y                      | tenant "acme": key=<text>    | `^tenant "[^"]*": key=`
            正在导入客户王伟。~正在导入客户李娜。                                | 正在导入客户<text>。            | ^正在导入客户
            left  right~left x y right                                      | left <text> right            | `^left (?s:.*) right$`
            apples~12 pears                                                 | <text>                       | ``
            """)
    void theWordsThatNeverVaryStayAndARuleHasOnlyTheWording(String messages, String template, String regex) {
        Learner learner = learn(messages.split("~"));
        assertThat(new Template(learner.encoded())).hasToString(template);
        assertThat(ConstantWords.regex(learner.encoded())).isEqualTo(regex);
    }

    @Test
    void onlyTheStartOfALongMessageIsLearned() {
        String row = " and more".repeat(10_000);
        Learner learner = learn("row 1:" + row, "row 2:" + row + "!");
        assertThat(new Template(learner.encoded()).toString())
                .startsWith("row <n>: and more")
                .endsWith("...")
                .hasSizeLessThan(400);
        assertThat(ConstantWords.regex(learner.encoded())).doesNotEndWith("$");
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
