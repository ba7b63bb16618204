package dev.pghush.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CommandsTest {
    @TempDir
    Path directory;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    static List<Path> examples() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../config"))) {
            return files.toList();
        }
    }

    @ParameterizedTest
    @MethodSource("examples")
    void eachExampleCarriesTestsThatPass(Path example) {
        assertThat(run("check", "--config", example.toString())).as("%s", err).isZero();
        assertThat(out.toString()).containsPattern("OK: .*, ([1-9]) of \\1 test");
        assertThat(err.toString()).doesNotContain("never match");
    }

    @Test
    void checkFailsOnAFailingTestAndWarnsOfRulesThatCannotMatch() throws IOException {
        assertThat(run("check", "--config", file("""
                pghush { rules = [
                  { name = wide, match.severity = [notice, info], action = drop }
                  { name = narrow, match { severity = info, user = a }, action = pass }
                  { name = protected, match { severity = warning, source = server }, action = drop }
                  { name = fine, action = drop } ]
                  tests = [{ name = wrong, expect.verdict = pass }] }"""))).isOne();
        assertThat(err.toString())
                .contains(
                        "\"narrow\" can never match: the earlier rule \"wide\"",
                        "\"protected\" can never match",
                        "p.conf:6: test \"wrong\" failed: expected verdict = pass, but got rule = wide, verdict = suppress")
                .doesNotContain("fine");
    }

    @Test
    void checkShowsSizesInTheirUnits() throws IOException {
        run(
                "check",
                "--config",
                file(
                        "pghush.rules = { name = r, match.min-size = 1500, action = rate-limit, rate = \"64kB/s\", burst = 2MB }"));
        assertThat(out.toString()).contains("rate-limit to 64KiB/s per session, burst 2MiB, for min-size = 1500B");
    }

    @Test
    void explainSaysWhyEarlierRulesDidNotTakeTheNotice() {
        assertThat(run("explain", "--severity", "WARNING", "--message", "x", "--nth", "501"))
                .isZero();
        assertThat(out.toString().lines())
                .containsExactly(
                        "verbose-output: does not match: it wants severity = info and source = server",
                        "warning-flood: matches (rate-limit to 50/s per session, burst 500, for each site, spare 20) and suppresses it",
                        "verdict: suppress, by rule \"warning-flood\"");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sqlstate = "42*"        | --sqlstate 42p07     | --sqlstate 01000
            detail = "b.d"          | --detail abcd        | --message abcd
            context = "line [0-9]"  | --function f         | --detail x
            function = "log_?"      | --function log_a     | --function log_ab
            min-size = 4KiB         | --size 4096          | --size 4095
            phase = [idle, startup] | --phase idle         | --phase statement
            database = "shop*"      | --user shop1         | --database other
            application = psql      | --application psql   | --user psql
            client = "10.0.0.0/8"   | --client 10.1.2.3    | --client ::1
            source = server         | --source server      | --source raise
            """)
    void eachMatchKeyTakesOnlyWhatItNames(String match, String taken, String left) throws IOException {
        String explain = "explain --config "
                + file("pghush.rules = [{ name = r, action = drop, match { " + match + " } }]") + " ";
        run((explain + taken).split(" "));
        run((explain + left).split(" "));
        assertThat(out.toString().lines().filter(line -> line.startsWith("verdict")))
                .containsExactly("verdict: suppress, by rule \"r\"", "verdict: pass, since no rule takes it");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2  | chek                          | Did you mean
            2  | check                         | Missing required option
            2  | explain --severity fatal      | allowed: debug, log, info, notice, warning
            78 | check --config nowhere.conf   | there is no such file
            78 | run --upstream a:b            | --upstream: upstream.address = "a:b": expected host:port
            """)
    void aMistakeGetsASentenceAndItsStatus(int status, String command, String sentence) {
        assertThat(run(command.split(" "))).isEqualTo(status);
        assertThat(err.toString()).contains(sentence).doesNotContain("\tat ");
        assertThat(out.toString()).isEmpty();
    }

    private String file(String content) throws IOException {
        return Files.writeString(directory.resolve("p.conf"), content).toString();
    }

    private int run(String... arguments) {
        return Main.execute(new PrintWriter(out), new PrintWriter(err), arguments);
    }
}
