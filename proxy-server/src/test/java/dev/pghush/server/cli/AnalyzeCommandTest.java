package dev.pghush.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code analyze} says when the log does not show everything. */
class AnalyzeCommandTest {
    private static final String PREFIX = "2026-03-01 03:00:00.000 UTC [7] etl@shop ";

    @TempDir
    Path folder;

    @Test
    void aServersNoticeGetsNoRuleSinceTheLogLacksItsPlace() throws IOException {
        String entry = PREFIX + "NOTICE:  relation \"t\" already exists, skipping\n" + PREFIX
                + "CONTEXT:  PL/pgSQL function ddl() line 1 at SQL statement\n";
        assertThat(analyze(entry.repeat(300), "--suggest"))
                .contains("ddl:1 floods, but gets no rule")
                .doesNotContain("hush-", "terse");
    }

    @Test
    void aTerseLogIsCalledThatAndGetsNoRule() throws IOException {
        assertThat(analyze((PREFIX + "NOTICE:  processing a row\n").repeat(300), "--suggest"))
                .contains("terse", "gets no rule")
                .doesNotContain("hush-");
    }

    @Test
    void aLogWithOnlyWarningsGetsTheAdviceToo() throws IOException {
        assertThat(analyze(PREFIX + "WARNING:  there is no transaction in progress\n"))
                .contains("1 notice", "no notices but warnings", "ALTER ROLE \"etl\"");
    }

    @Test
    void aRuleOnWhatThePrefixLacksGetsAWarning() throws IOException {
        Path config = Files.writeString(
                folder.resolve("c"),
                "pghush.rules = [{ name = r, match { application = app, user = etl }, action = drop }]");
        assertThat(analyze(PREFIX + "NOTICE:  hello\n", "--config", config.toString()))
                .contains("has its application", "%a")
                .doesNotContain("%u");
    }

    @Test
    void aZeroByteInAMessageCostsNeitherTheNoticeNorItsFunction() throws IOException {
        assertThat(analyze(
                        PREFIX + "NOTICE:  hello\0\n" + PREFIX + "CONTEXT:  PL/pgSQL function f() line 3 at RAISE\n"))
                .contains("1 notice", "f:3");
    }

    private String analyze(String log, String... options) throws IOException {
        StringWriter printed = new StringWriter();
        String[] command = Stream.concat(
                        Stream.of(
                                "analyze",
                                Files.writeString(folder.resolve("log"), log).toString()),
                        Stream.of(options))
                .toArray(String[]::new);
        assertThat(Main.execute(new PrintWriter(printed), new PrintWriter(printed), command))
                .as(printed::toString)
                .isZero();
        return printed.toString();
    }
}
