package dev.pghush.rules.hocon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.rules.Mode;
import dev.pghush.rules.Rule;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HoconTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "rules = [{ name = r, match.user = etl*, action = drop }] # the end",
                "\ufeff# from suggest\r\npghush {\r\n rules = [{ name = r, match.user = etl*, action = drop }]\r\n}",
                "pghush.rules = { name = r, match.user = etl*, action = drop }",
                "{\"pghush\": {\"rules\": [{\"name\": \"r\", \"match\": {\"user\": \"etl*\"}, \"action\": \"drop\"}]}}"
            })
    void theBlockMayBeThereOrNot(String text) {
        assertThat(Hocon.rules(text).rules())
                .singleElement()
                .asString()
                .startsWith("r: drop")
                .contains("etl*");
    }

    @Test
    void whatIsLeftOutHasItsDefault() {
        assertThat(Hocon.rules("").rules()).extracting(Rule::name).contains("flood-guard");
        assertThat(Hocon.rules("mode = observe").mode()).isEqualTo(Mode.OBSERVE);
    }

    @Test
    void eachMistakeIsNamedWithItsLine() {
        assertThatThrownBy(() -> Hocon.rules("rules = [{ name = r, action = dorp }]\nlisten.address = 1"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("the rules:1: rules[0].action", "the rules:2: listen");
    }
}
