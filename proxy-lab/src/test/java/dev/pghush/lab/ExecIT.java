package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code exec} as a CI job runs it: by the launcher, with no locale and no terminal. */
@Tag("clients")
@Tag("process")
class ExecIT extends Rig {
    private static final String LAUNCHER =
            ProxyProcess.launcher(Machine.checkout()).toString();

    @Test
    void theCommandGetsItsInputItsArgumentsAndEveryNoticeAndKeepsItsStatus() throws Exception {
        Path temporary = Files.createDirectory(scratch.path().resolve("tmp"));
        Path report = scratch.path().resolve("report.json");
        Path job = scratch.write("job.sh", """
                echo 'select flood(500)' | JAVA_OPTS=-Djava.io.tmpdir=%s %s exec --upstream %d --budget 1kB --report %s -- \\
                  sh -c 'psql -XqAt "$DATABASE_URL"; echo "$0 $LC_ALL ${MALLOC_ARENA_MAX:-none} $PGPORT"; exit 7' 'größe' 2>%s/err
                """.formatted(temporary, LAUNCHER, POSTGRES.port(), report, scratch.path()));
        Child run = own(new Child(
                List.of("env", "-u", "MALLOC_ARENA_MAX", "sh", job.toString()),
                Map.of(
                        "LC_ALL",
                        "C",
                        "DATABASE_URL",
                        "postgres://scram:secret@127.0.0.1:" + POSTGRES.port() + "/postgres")));
        assertThat(run.exitStatus()).isEqualTo(7);
        assertThat(run.output()).matches("500\ngröße C none \\d+\n");
        assertThat(Files.readString(scratch.path().resolve("err")))
                .contains(row(1), row(500), "500 notices")
                .doesNotContain("budget");
        assertThat(JSON.std.mapFrom(report.toFile()).get("offenders"))
                .asString()
                .contains("site=flood:4", "user=scram");
        assertThat(Machine.listening(Integer.parseInt(run.output().strip().replaceFirst("(?s).* ", ""))))
                .isFalse();
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void aBaselineSurvivesAMovedLineAndStopsANewOrGrownFlood() throws Exception {
        String function = """
                create or replace function load_customers() returns void language plpgsql as $$ begin %s
                  for i in 1..300 loop raise notice 'customer %% of Acme', i; end loop;
                end $$""";
        POSTGRES.sql(function.formatted(""));
        Path baseline = scratch.path().resolve("pghush.baseline");
        psql(
                        "select load_customers(), flood(200), say('notice', 'once')",
                        "--baseline",
                        baseline.toString(),
                        "--update-baseline")
                .succeed();
        String text = Files.readString(baseline);
        assertThat(text.lines().skip(2))
                .map(line -> line.replaceFirst("\\d+ bytes", ""))
                .containsExactly("flood notice: 200 notices, ", "load_customers notice: 300 notices, ");

        POSTGRES.sql(function.formatted("\n\n"));
        psql("select load_customers(), flood(390)", "--baseline", baseline.toString(), "--budget", "1MB")
                .succeed();

        Child gate = psql(
                "select load_customers(), flood(500), say('warning', 'odd', 150)",
                "--baseline",
                baseline.toString(),
                "--budget",
                "100kB");
        assertThat(gate.exitStatus()).isOne();
        assertThat(gate.output())
                .contains(
                        "Grown flood: flood:4 sent 500 notices", "New flood: say:5 sent 150 notices", "over the budget")
                .doesNotContain("flood: load_customers");

        assertThat(psql("select 1/0", "--baseline", baseline.toString(), "--update-baseline")
                        .exitStatus())
                .isOne();
        assertThat(baseline).hasContent(text);
    }

    @Test
    void signalsReachTheCommandWhichCanStillUseTheDatabase() throws Exception {
        Child run = exec(List.of(), "sh", "-c", """
                trap 'echo hung up' HUP
                trap 'psql -XAtc "select 6 * 7"; trap - TERM; kill $$' TERM
                echo waiting; while :; do sleep 0.05; done""");
        run.awaitOutput("waiting");
        run.signal("HUP");
        run.awaitOutput("hung up");
        run.signal("TERM");
        assertThat(run.exitStatus()).isEqualTo(128 + 15);
        assertThat(run.output()).contains("\n42\n");
    }

    @Test
    void aCommandThatIsMissingOrGoesAroundTheProxyIsTold() throws Exception {
        Child missing = exec(List.of(), "no-such-program");
        assertThat(missing.exitStatus()).isEqualTo(127);
        assertThat(missing.output()).contains("no-such-program").doesNotContain("Exception");
        assertThat(exec(List.of(), "true").succeed()).contains("No session reached the server");
    }

    @Test
    void badArgumentsAreRefusedBeforeTheCommandRuns() {
        String ran = scratch.path().resolve("ran").toString();
        Map.of(
                        "--baseline=" + scratch.path().resolve("none"),
                        "--update-baseline",
                        "--report=" + scratch.path().resolve("no/folder.json"),
                        "no folder",
                        "--budget=lots",
                        "expected a size",
                        "--update-baseline",
                        "needs --baseline")
                .forEach((option, cause) -> {
                    Printed refused =
                            pghush("exec", "--upstream", String.valueOf(POSTGRES.port()), option, "--", "touch", ran);
                    assertThat(refused.status()).isNotZero();
                    assertThat(refused.err()).contains(cause);
                });
        assertThat(Path.of(ran)).doesNotExist();
    }

    @Test
    void aLoopAmongSingleCallsAndALoopOfLongNoticesAreNamedAndAnIdleRunKeepsTheBaseline() throws Exception {
        Path baseline = scratch.write("baseline", "pghush baseline 1\n");
        Child run = psql(
                "select flood(1);".repeat(600) + "select flood(500), say('notice', repeat('x', 100000), 15)",
                "--baseline",
                baseline.toString());
        assertThat(run.exitStatus()).isOne();
        assertThat(run.output().lines().filter(line -> line.contains("New flood")))
                .hasSize(2)
                .anyMatch(line -> line.contains("flood:4"))
                .anyMatch(line -> line.contains("say:7"));

        assertThat(exec(List.of("--baseline", baseline.toString(), "--update-baseline"), "true")
                        .exitStatus())
                .isOne();
        assertThat(baseline).hasContent("pghush baseline 1\n");
    }

    @Test
    void aFloodIsNotForgottenAmongManyApplicationsAndTheTotalIsTrue() throws Exception {
        Path baseline = scratch.write(
                "baseline", "pghush baseline 1\ninline_code_block notice: 1500 notices, 31000000 bytes\n");
        // Each test has its own name, and sends more bytes from an accepted site than the new flood did.
        Path tests = scratch.write(
                "tests.sql",
                "select flood(100);\n"
                        + IntStream.range(0, 1500)
                                .mapToObj(i -> "set application_name = 'test " + i + "';\n"
                                        + "do $$ begin raise notice '%', repeat('x', 20000); end $$;\n")
                                .collect(joining()));

        Child run =
                exec(List.of("--baseline", baseline.toString()), "sh", "-c", "psql -Xqf " + tests + " >/dev/null 2>&1");

        assertThat(run.exitStatus()).isOne();
        assertThat(run.output()).contains("caused 1600 notices", "New flood: flood:4 sent 100 notices");
    }

    @Test
    void aGateThatCannotCountAllSitesSaysSoAndLeavesTheBaseline() throws Exception {
        Path baseline = scratch.write("baseline", "pghush baseline 1\n");
        Path sites = scratch.write("sites.sql", "do $$ begin\n" + "raise notice 'once';\n".repeat(3000) + "end $$");
        List<String> options = List.of("--baseline", baseline.toString(), "--update-baseline");

        Child run =
                exec(List.of("JAVA_OPTS=-XX:MaxRAM=128m"), options, "sh", "-c", "psql -Xqf " + sites + " 2>/dev/null");

        assertThat(run.exitStatus()).isOne();
        assertThat(run.output()).contains("caused at least", "more sites than the gate can count");
        assertThat(baseline).hasContent("pghush baseline 1\n");
    }

    @Test
    void aBaselineThatCannotBeWrittenIsLeftWhole() throws Exception {
        String old = "pghush baseline 1\nload notice: 500 notices, 80000 bytes\n";
        Path baseline = scratch.write("baseline", old);
        List<String> options = List.of("--baseline", baseline.toString(), "--update-baseline");

        // The command lets its parent, pghush, write no further byte to any file, as on a full disk.
        Child run = exec(options, "sh", "-c", "psql -XAtc 'select 1' && prlimit --pid $PPID --fsize=0");

        assertThat(run.exitStatus()).isOne();
        assertThat(baseline).hasContent(old);
    }

    private Child psql(String sql, String... options) throws IOException {
        return exec(List.of(options), "psql", "-Xc", sql);
    }

    private Child exec(List<String> options, String... command) throws IOException {
        return exec(List.of(), options, command);
    }

    private Child exec(List<String> variables, List<String> options, String... command) throws IOException {
        return own(new Child(
                Stream.of(
                                List.of("env", "--default-signal"),
                                variables,
                                List.of(LAUNCHER, "exec", "--upstream", String.valueOf(POSTGRES.port())),
                                options,
                                List.of("--"),
                                List.of(command))
                        .flatMap(List::stream)
                        .toList(),
                Map.of("PGUSER", "postgres", "JAVA_OPTS", "-XX:TieredStopAtLevel=1")));
    }
}
