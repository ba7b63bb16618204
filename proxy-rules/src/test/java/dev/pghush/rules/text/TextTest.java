package dev.pghush.rules.text;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.rules.internal.pattern.Searcher;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TextTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            row 17 of -3.5 in part_2024                        | row <n> of <n> in part_<n>
            order 123e4567-e89b-12d3-a456-426614174000 is late | order <uuid> is late
            at 2026-12-25 10:11:12.345+01, since 2026-01-02    | at <time>, since <time>
            can't find "Bob" or 'Eve'                          | can't find "<text>" or '<text>'
            md5 d41d8cd98f00b204e9800998ecf8427e decoded       | md<n> <hex> decoded
            """)
    void aTemplateReplacesWhatVaries(String message, String template) {
        assertThat(Template.of(message)).hasToString(template);
    }

    @Test
    void templatesThatDifferLateHashDifferently() {
        assertThat(Template.hash("x".repeat(300) + " 1 a"))
                .isEqualTo(Template.hash("x".repeat(300) + " 22 a"))
                .isNotEqualTo(Template.hash("x".repeat(300) + " 1 b"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            PL/pgSQL function etl.load(numeric,character varying) line 12 at RAISE | load:12
            PL/pgSQL function "A b"."My (fn)"(integer) line 3 at RAISE             | My (fn):3
            PL/pgSQL function inline_code_block line 1 at RAISE                    | inline_code_block:1
            PL/pgSQL-Funktion f2(int4) Zeile 7 bei RAISE                           | f2:7
            fonction PL/pgSQL f(), ligne 8 à RAISE                                 | f:8
            PL/pgSQL関数f(integer)の9行目 - RAISE                                    | f:9
            PL/Python function "py"~SQL function "s" statement 1                   | py:0 s:0
            SQL statement "select 1~PL/pgSQL function fake() line 1"~PL/pgSQL function real() line 2 at PERFORM | real:2
            COPY t, line 5: "PL/pgSQL function fake()"                             | ``
            """)
    void theCallStackIsReadInAnyLanguage(String context, String expected) {
        StringJoiner frames = new StringJoiner(" ");
        for (CallStack stack = new CallStack().reset(context.replace('~', '\n')); stack.next(); ) {
            frames.add(stack.name() + ":" + stack.line());
        }
        assertThat(frames).hasToString(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            select f(1, 'it''s', E'a\\'b', 1.5e3) from t1 -- secret | select f(?, ?, ?, ?) from t1
            do $x$ secret $$ $x$; select $1, "a'b"                  | do ?; select $1, "a'b"
            select /* secret */ 'cut off in a secre                 | select ?
            select /* a /* b */ secret */ 1                         | select ?
            """)
    void sqlLosesItsLiterals(String sql, String expected) {
        assertThat(SqlText.withoutLiterals(sql)).isEqualTo(expected);
    }

    @Property(seed = "1", tries = 3000)
    void theLiteralShortcutNeverChangesAMatch(
            @ForAll @Size(max = 6) List<@IntRange(max = 15) Integer> parts,
            @ForAll @net.jqwik.api.constraints.Chars({'a', 'b', 'A', '.', '1'}) @StringLength(max = 5) String text) {
        List<String> pieces = List.of(
                "a", "b", "ab", "a?", "b*", "a+", "|", "(a|b)", "[ab]", "\\.", "\\d", "^", "$", "(?i)", "b{0,2}",
                "\\x61");
        String regex = parts.stream().map(pieces::get).collect(joining());
        assertThat(new TextPattern(regex).foundIn(text, 0))
                .isEqualTo(com.google.re2j.Pattern.compile(regex).matcher(text).find());
    }

    @Test
    void aSearchGivesTheAnswerOfRe2j() {
        List<String> pieces = List.of(
                "a",
                "k",
                "é",
                "😀",
                " ",
                "ab",
                ".",
                ".*",
                "a*?",
                "(a|b*)*",
                "(?:ab|a|)",
                "|",
                "[^a]",
                "[b-ké]+",
                "\\w",
                "\\W",
                "\\pL",
                "\\b",
                "\\B",
                "^",
                "$",
                "\\A",
                "\\z",
                "(?i)",
                "(?m)",
                "(?s)",
                ".{1,3}",
                "\\n",
                "[^\\s\\S]",
                "(b)?");
        List<String> letters = List.of("a", "a", "b", "A", "k", "\u212a", "é", "É", "😀", " ", "\n", "1");
        Random random = new Random(4);
        Searcher shared = new Searcher();
        for (int i = 0; i < 5000; i++) {
            String regex = draw(random, pieces, 5);
            com.google.re2j.Pattern reference = com.google.re2j.Pattern.compile(regex);
            TextPattern pattern = new TextPattern(regex);
            for (int j = 0; j < 20; j++) {
                String text = draw(random, letters, 6);
                shared.allow(Searcher.STEPS);
                assertThat(pattern.foundIn(text, 0, shared))
                        .as("%s in %s", regex, text)
                        .isEqualTo(reference.matcher(text).find());
            }
        }
    }

    private static String draw(Random random, List<String> pieces, int most) {
        return random.ints(random.nextInt(most + 1), 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(joining());
    }

    /** Attribution relies on this when it goes by a notice's likeness. */
    @Property(seed = "3", tries = 3000)
    void oneDigitForAnotherNeverChangesATemplate(@ForAll @Size(max = 8) List<@IntRange(max = 9) Integer> parts) {
        List<String> pieces = List.of(
                "1",
                "-",
                ".",
                " ",
                "'",
                "x",
                "2026-12-25",
                "T10:11:12+01",
                "d41d8cd98f00",
                "123e4567-e89b-12d3-a456-426614174000");
        String message = parts.stream().map(pieces::get).collect(joining());
        assertThat(Template.hash(message.replaceAll("\\d", "0"))).isEqualTo(Template.hash(message));
    }

    @Property(seed = "2", tries = 2000)
    void aGlobMeansWhatItsRegexMeans(
            @ForAll @net.jqwik.api.constraints.Chars({'a', 'b', '*', '?'}) @StringLength(max = 5) String glob,
            @ForAll @net.jqwik.api.constraints.Chars({'a', 'b'}) @StringLength(max = 6) String name) {
        assertThat(new Glob(glob).matches(name))
                .isEqualTo(name.matches(glob.replace("?", ".").replace("*", ".*")));
    }
}
