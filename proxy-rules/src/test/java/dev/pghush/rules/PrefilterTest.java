package dev.pghush.rules;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.re2j.Pattern;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Suppression;
import dev.pghush.rules.internal.pattern.RequiredLiterals;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.match.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pass over the literals must change no verdict. RE2/J, tried rule by rule, is the oracle. */
class PrefilterTest {
    /** Few words, so that patterns often match. Some letters have cases outside ASCII, as the Kelvin sign is a k. */
    private static final List<String> WORDS = List.of(
            "job",
            "Job",
            "JOB7",
            "7",
            " ",
            "ab",
            "aba",
            "ba",
            "s",
            "\u017f",
            "k",
            "\u212a",
            "\u0130",
            "\u0131",
            "i",
            "\u0441\u0442\u0420",
            "\u0421\u0422\u0440",
            "\u03c3",
            "\u03c2",
            "\u00df",
            "\ud83d\ude00",
            "\n",
            "done");

    private static final List<Field> FIELDS = List.of(Field.MESSAGE, Field.MESSAGE, Field.DETAIL, Field.CONTEXT);

    @Property(seed = "1", tries = 150)
    void theFirstRuleThatMatchesDecidesWhateverThePatterns(@ForAll long seed) {
        Random random = new Random(seed);
        List<Map<Field, List<Pattern>>> wanted = new ArrayList<>();
        List<Rule> rules = new ArrayList<>();
        for (int count = 1 + random.nextInt(random.nextInt(10) == 0 ? 150 : 12); rules.size() < count; ) {
            Map<Field, List<Pattern>> patterns = new HashMap<>();
            for (int keys = 1 + random.nextInt(5) / 4; keys > 0; keys--) {
                patterns.put(
                        pick(random, FIELDS),
                        Stream.generate(() ->
                                        Pattern.compile(pick(random, List.of("", "(?i)")) + sequence(random, 2, 2)))
                                .limit(1 + random.nextInt(5) / 4)
                                .toList());
            }
            TreeMap<MatchKey, List<Term>> terms = new TreeMap<>();
            patterns.forEach((field, any) -> terms.put(
                    MatchKey.valueOf(field.name()),
                    any.stream()
                            .map(each -> MatchKey.valueOf(field.name()).term(each.pattern()))
                            .toList()));
            wanted.add(patterns);
            rules.add(new Rule(
                    "r" + rules.size(),
                    new Match(terms),
                    new Action.Drop(),
                    Mode.ENFORCE,
                    false,
                    false,
                    Set.of(),
                    Rule.WHOLE,
                    0,
                    false,
                    true));
        }
        RuleEngine engine = Rules.engine(Rules.set(Mode.ENFORCE, rules), 1);
        for (int i = 0; i < 60; i++) {
            Map<Field, String> texts = new HashMap<>();
            FIELDS.stream()
                    .filter(field -> random.nextInt(5) > 0)
                    .forEach(field -> texts.put(
                            field,
                            Stream.generate(() -> pick(random, WORDS))
                                    .limit(random.nextInt(14))
                                    .collect(joining())));
            Example notice = new Example(
                    Severity.NOTICE,
                    Source.RAISE,
                    texts,
                    Phase.STATEMENT,
                    Rules.notice("u", "", 1).identity(),
                    100);
            Optional<String> first = IntStream.range(0, rules.size())
                    .filter(rule -> wanted.get(rule).entrySet().stream()
                            .allMatch(key -> texts.containsKey(key.getKey())
                                    && key.getValue().stream()
                                            .anyMatch(each -> each.matcher(texts.get(key.getKey()))
                                                    .find())))
                    .mapToObj(rule -> "r" + rule)
                    .findFirst();
            assertThat(Optional.ofNullable(engine.open(notice).judge(notice, 0).suppression())
                            .map(Suppression::rule))
                    .as("%s on %s", wanted, texts)
                    .isEqualTo(first);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", textBlock = """
            (?i)job7 (started|finished) => [[job7 finished, job7 started]]
            (?i)\\w+ 7\\d+ .*(started|finished)$ => [[finished, started], [ 7]]
            ^Processing row \\d+ of job7$ => [[processing row ], [ of job7]]
            (?i)^(skipping|ignored) .* (table|index)$ => [[ignored , skipping ], [ index,  table]]
            [Ss]tep(s)? done => [[step done, steps done]]
            timeout|\\d+ rows => []
            """)
    void patternsAsPeopleWriteThemHaveTellingLiterals(String pattern, String needs) {
        assertThat(RequiredLiterals.of(pattern)).hasToString(needs);
    }

    private static String sequence(Random random, int depth, int least) {
        return Stream.generate(() -> part(random, depth))
                .limit(least + random.nextInt(3))
                .collect(joining());
    }

    private static String part(Random random, int depth) {
        return switch (random.nextInt(depth == 0 ? 9 : 14)) {
            case 7 -> pick(random, List.of(".", ".*", "\\d+", "\\w", "[ab]", "[Kk]", "[^a]", "\\s*"));
            case 8 -> pick(random, List.of("^", "$", "\\b", "\\B", "(?m)", "(?s)", "(?-i)"));
            case 9, 10 -> "(" + sequence(random, depth - 1, 1) + "|" + sequence(random, depth - 1, 0) + ")";
            case 11, 12 ->
                "(?:" + sequence(random, depth - 1, 1) + ")"
                        + pick(random, List.of("?", "*", "+", "{2}", "{0,2}", "+?"));
            case 13 -> pick(random, WORDS) + "|" + pick(random, WORDS);
            default -> pick(random, WORDS);
        };
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
