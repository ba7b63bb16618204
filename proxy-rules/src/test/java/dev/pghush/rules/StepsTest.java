package dev.pghush.rules;

import static dev.pghush.rules.Rules.engine;
import static dev.pghush.rules.Rules.notice;
import static dev.pghush.rules.Rules.onMessage;
import static dev.pghush.rules.Rules.passes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Measure;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.rules.internal.engine.Engines;
import dev.pghush.rules.internal.engine.Trace;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bound on the work for one notice. */
class StepsTest {
    private static final String COSTLY = "(?i)\\w.{0,900}(failed|error)";
    private static final String FILLER = "job 71 took row 17 of the batch ".repeat(1950);
    private static final Example LONG = notice("u", FILLER + "failed, finished", 62_500);
    private static final Rule DROP_REST = Rules.rule("rest", new Action.Drop(), Mode.ENFORCE, false);

    @Test
    void aNoticeThatUsesUpTheStepsPassesAndIsCounted() {
        Books books = new Books();
        RuleSet set = set(Stream.of(onMessage("keep", COSTLY, new Action.Pass(), Mode.ENFORCE), DROP_REST));
        RuleEngine engine = new RuleEngine(set, 1, books, List.of());
        assertThat(passes(engine, LONG, 0)).isTrue();
        assertThat(passes(engine, notice("u", "a short one", 100), 0)).isFalse();
        assertThat(books.total(Measure.RULE_UNDECIDED).events()).isOne();
        assertThat(Explanation.of(set, LONG, 1).steps())
                .containsExactly(new Explanation.Step("keep", "leaves it alone: the steps for one notice ran out"));
        assertThat(set.patternWarnings()).singleElement().asString().contains("\"keep\"", COSTLY);
    }

    @Test
    void aTraceIsHeldToTheSameStepsAndUsesUpNoLimit() {
        Rule once = Rules.rule("once", new Action.First(1, Scope.GLOBAL), Mode.ENFORCE, true);
        Rule costly = onMessage("keep", COSTLY, new Action.Pass(), Mode.ENFORCE);
        Books books = new Books();
        Engine engine = new Engines(1, List.of()).start(set(Stream.of(once, costly, DROP_REST)), books, List.of());
        assertThat(engine.trace(LONG, LONG, 0).steps())
                .containsExactly(
                        new Trace.Step(once, Trace.Result.ADMITTED), new Trace.Step(costly, Trace.Result.UNDECIDED));
        assertThat(books.totals()).isEmpty();
        assertThat(engine.open(LONG).judge(LONG, 0).suppression()).isNull();
    }

    @Test
    void anObservingRuleThatRunsOutHidesNothingFromLaterRules() {
        RuleSet set = set(Stream.of(onMessage("watch", COSTLY, new Action.Drop(), Mode.OBSERVE), DROP_REST));
        assertThat(passes(engine(set, 1), LONG, 0)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"FINISHED", "(?i)\\w+ 7\\d+ .*(started|failed)$"})
    void allRulesShareTheSteps(String pattern) {
        assertThat(passes(engine(missesAndDrop(1000, pattern), 1), LONG, 0)).isTrue();
    }

    @Test
    void rulesThatLackALiteralTakeNoSteps() {
        assertThat(passes(engine(missesAndDrop(1000, "(?i)\\w+ 7\\d+ .*(started|ended)$"), 1), LONG, 0))
                .isFalse();
    }

    @Test
    void rulesThatHashTheWholeMessageTakeStepsToo() {
        Action dedupe = new Action.Dedupe(Action.Dedupe.By.TEXT, Duration.ofHours(1), Scope.GLOBAL);
        Stream<Rule> hashing = IntStream.range(0, 100).mapToObj(i -> Rules.rule("r" + i, dedupe, Mode.ENFORCE, true));
        assertThat(passes(engine(set(Stream.concat(hashing, Stream.of(DROP_REST))), 1), LONG, 0))
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "finished",
                "(?i)failed|error",
                "(?i)\\w+ 7\\d+ .*(started|finished)$",
                "^job \\d+ .*ed$",
                "^job 71 .{1,900}"
            })
    void anOrdinaryPatternKeepsItsVerdictOnALongNoticeAndGetsNoWarning(String pattern) {
        RuleSet set = set(Stream.of(onMessage("r", pattern, new Action.Drop(), Mode.ENFORCE)));
        assertThat(passes(engine(set, 1), LONG, 0)).isFalse();
        assertThat(set.patternWarnings()).isEmpty();
    }

    @Test
    void aHundredPatternsKeepTheirVerdictsOnAnOrdinaryNotice() {
        RuleEngine engine = engine(missesAndDrop(100, "(?i)\\w+ 7\\d+ .*(started|finished)$"), 1);
        assertThat(passes(engine, notice("u", FILLER.substring(0, 1000), 1100), 0))
                .isFalse();
    }

    private static RuleSet missesAndDrop(int count, String pattern) {
        return set(Stream.concat(
                IntStream.range(0, count).mapToObj(i -> onMessage("r" + i, pattern, new Action.Pass(), Mode.ENFORCE)),
                Stream.of(DROP_REST)));
    }

    private static RuleSet set(Stream<Rule> rules) {
        return Rules.set(Mode.ENFORCE, rules.toList());
    }
}
