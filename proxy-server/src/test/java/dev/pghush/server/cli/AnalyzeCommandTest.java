package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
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
                .contains("1 notice", "apart from warnings", "ALTER ROLE \"etl\"");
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

    @Test
    void allNamesTheSettingBehindEachKindAndProjectsItsCost() throws IOException {
        String lines = Stream.of(
                        "automatic vacuum of table \"shop.public.t\": index scans: 0\n\tpages: 0 removed",
                        "AUDIT: SESSION,1,1,READ,SELECT,,,select 'secret',<not logged>",
                        "duration: 9.1 ms  plan:\n\tQuery Text: select 'secret'",
                        "duration: 0.1 ms  bind S_1/C_2: select $1, 'secret'\n" + PREFIX
                                + "DETAIL:  parameters: $1 = 'secret'",
                        "disconnection: session time: 0:00:01.000 user=etl",
                        "temporary file: path \"base/pgsql_tmp/1\", size 8192",
                        "unknown words on \"secret\nsecret\"".replace("\n", "\n\t"))
                .map(message -> PREFIX + "LOG:  " + message + "\n")
                .collect(joining());
        String log = lines + lines.replace("03:00:00", "03:01:00");

        assertThat(analyze(log, "--all", "--log-cost-per-gb", "1000"))
                .contains(
                        "as stderr. No line was left unread.",
                        "log_autovacuum_min_duration",
                        "pgaudit.log",
                        "AUDIT: SESSION READ SELECT")
                .contains(
                        "auto_explain",
                        "select $1, ?",
                        "log_disconnections",
                        "log_temp_files",
                        "All other lines take 0 B")
                // 194 bytes a minute.
                .containsPattern("disconnection +2 +194 B +[\\d.]+% +0.0 +8.38")
                .doesNotContain("secret");
    }

    @Test
    void allShowsNoWordsThatAFunctionHasPutIntoItsMessage() throws IOException {
        String lines = Stream.of(
                        "PL/pgSQL function chk(text) line 1 at ASSERT",
                        "PL/Perl function \"chk\"",
                        "Traceback (most recent call last):")
                .map(place -> PREFIX + "ERROR:  bad email secret\n" + PREFIX + "CONTEXT:  " + place + "\n")
                .collect(joining());
        assertThat(analyze(lines.repeat(2), "--all")).contains("at ASSERT").doesNotContain("secret");
    }

    @Test
    void aFloodThatBeginsAmongEverNewSitesIsCountedFromItsFirstNotice() throws IOException {
        String entry = PREFIX + "NOTICE:  a\n" + PREFIX + "CONTEXT:  PL/pgSQL function f%d() line 3 at RAISE\n";
        String log = IntStream.range(1, 12_000)
                .mapToObj(site -> entry.formatted(site > 9000 && site % 10 == 0 ? 0 : site))
                .collect(joining());

        assertThat(analyze(log))
                .contains("11999 notices", "Small rows were forgotten")
                .containsPattern("f0:3 +299 .* 42.5 kB")
                .doesNotContain(" 0 B");
    }

    @Test
    void aLogThatIsMostlyUnreadFailsAndGetsNeitherRulesNorAdvice() throws IOException {
        String log = PREFIX + "LOG:  one\n" + "some other text\n".repeat(100);

        assertThat(analyze(1, log)).contains("Could not read 1.6 kB (96.9%)").doesNotContain("no notices");
        assertThat(analyze(1, log, "--suggest")).doesNotContain("rule");
    }

    private String analyze(String log, String... options) throws IOException {
        return analyze(0, log, options);
    }

    private String analyze(int status, String log, String... options) throws IOException {
        StringWriter printed = new StringWriter();
        String[] command = Stream.concat(
                        Stream.of(
                                "analyze",
                                Files.writeString(folder.resolve("log"), log).toString()),
                        Stream.of(options))
                .toArray(String[]::new);
        assertThat(Main.execute(new PrintWriter(printed), new PrintWriter(printed), command))
                .as(printed::toString)
                .isEqualTo(status);
        return printed.toString();
    }
}
