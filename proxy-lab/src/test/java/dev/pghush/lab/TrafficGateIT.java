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
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code exec --traffic}, through the life of a project. The launcher's part is in {@link ExecIT}. */
@Tag("clients")
@Tag("process")
class TrafficGateIT extends Rig {
    private static final String LIST = "select id, title from gate_docs order by id limit 20;\n";
    private static final String LOOKUP = "select title, summary from gate_docs where id = 7;\n";

    @BeforeAll
    static void createTable() throws SQLException {
        POSTGRES.sql(
                "create table gate_docs as select id, 'title ' || id as title, repeat('s', 200) as summary, repeat('b', 3000) as body from generate_series(1, 50) id");
    }

    @AfterAll
    static void dropTable() throws SQLException {
        POSTGRES.sql("drop table gate_docs");
    }

    @Test
    void aWideColumnAndALoopFailByNameAndGrowthDoesNot() throws Exception {
        Path baseline = scratch.path().resolve("pghush.baseline");
        String file = "--baseline=" + baseline;
        assertThat(gate(LIST.repeat(100) + LOOKUP.repeat(20), "--traffic", file, "--update-baseline")
                        .succeed())
                .contains("and 2 statements", "STATEMENT");
        List<String> statements = Files.readAllLines(baseline).stream()
                .filter(line -> line.startsWith("statement "))
                .toList();
        assertThat(baseline).content().startsWith("pghush baseline 2\n");
        assertThat(statements.get(1))
                .matches(
                        "statement \\p{XDigit}{16}: 20 calls, 20 rows, 300 bytes each, \"summary\" 200: select title, summary from gate_docs where id = \\?");

        gate(LIST.repeat(400) + LOOKUP.repeat(190) + "select body from gate_docs;", "--traffic", file)
                .succeed();

        Path summary = scratch.path().resolve("summary.md");
        Child failed = gate(
                LIST.replace("title", "title, body").repeat(10) + LOOKUP.repeat(500),
                "--traffic",
                file,
                "--report=" + summary);
        assertThat(failed.exitStatus()).isOne();
        assertThat(failed.output())
                .containsPattern(
                        "Grown statement: select id, title, body from gate_docs .* The column \"body\" has 60.0 kB a call")
                .contains("Repeated statement: select title, summary from gate_docs where id = ?");
        assertThat(summary)
                .content()
                .contains("### The gate failed", "Grown statement", "| ` select id, title, body from gate_docs");

        // A job without --traffic ignores the statements, and keeps them.
        gate(LOOKUP.repeat(500) + "select flood(200);", file, "--update-baseline")
                .succeed();
        assertThat(Files.readAllLines(baseline))
                .containsAll(statements)
                .anyMatch(line -> line.startsWith("flood notice: 200"));
        assertThat(gate(LOOKUP.repeat(500), file).succeed()).doesNotContain("STATEMENT");
    }

    @Test
    void theBudgetNamesTheLargestStatementAndThePageShowsNamesAsText() throws Exception {
        Path page = scratch.path().resolve("report.HTML");
        Child run = gate(
                "select id, body as \"<script>\" from gate_docs;",
                "--traffic",
                "--traffic-budget=100kB",
                "--report=" + page);
        assertThat(run.exitStatus()).isOne();
        assertThat(run.output()).contains("over the budget of 100kB", "The largest statement: select id, body");
        assertThat(page)
                .content()
                .contains("<h2>The gate failed", "wide-column", "&lt;script>")
                .doesNotContain("<script", "src=", "href=");
    }

    @Test
    void aRunOfMostlyNoticesNamesTheirLineItselfSinceItsProxyHasEnded() throws Exception {
        Child run = gate("select flood(500);", "--traffic");
        assertThat(run.exitStatus()).isZero();
        assertThat(run.output())
                .containsPattern("(?s)The last table names the lines.*FUNCTION.*\\nflood:4 +500 ")
                .doesNotContain("pghush top");
    }

    @Test
    void manyApplicationNamesHideNoStatementAndTheJsonHasBothKindsOfMembers() throws Exception {
        Path json = scratch.path().resolve("report.json");
        Path baseline = scratch.write("baseline", "pghush baseline 1\n");
        String tests = IntStream.range(0, 400)
                .mapToObj(i -> "set application_name = 'test " + i + "';\nselect body from gate_docs limit 1;\n")
                .collect(joining());
        Child run = gate(tests, "--traffic", "--baseline=" + baseline, "--report=" + json);
        assertThat(run.exitStatus()).isOne();
        assertThat(run.output())
                .contains("has no statements yet")
                .containsPattern("New statement: select body .* in 400 calls");
        assertThat(JSON.std.mapFrom(json.toFile()))
                .containsKeys("offenders", "notice_bytes", "totals", "statements", "applications", "channels");
    }

    @Test
    void aGateThatSawNoStatementFailsAndKeepsItsBaseline() throws Exception {
        String old = "pghush baseline 1\nload notice: 500 notices, 80000 bytes\n";
        Path baseline = scratch.write("baseline", old);
        Child probe = exec(List.of("--baseline=" + baseline, "--update-baseline"), "pg_isready");
        assertThat(probe.exitStatus()).isOne();
        assertThat(probe.output()).contains("no statement did", "--allow-empty");
        assertThat(exec(List.of("--budget=1MB"), "true").exitStatus()).isOne();
        exec(List.of("--baseline=" + baseline, "--update-baseline", "--allow-empty"), "true")
                .succeed();
        assertThat(baseline).hasContent(old);
    }

    private Child gate(String sql, String... options) throws IOException {
        return exec(
                List.of(options),
                "psql",
                "-Xq",
                "-o",
                "/dev/null",
                "-f",
                scratch.write("tests.sql", sql).toString());
    }

    private Child exec(List<String> options, String... command) throws IOException {
        List<String> exec = List.of(
                ProxyProcess.launcher(Machine.checkout()).toString(),
                "exec",
                "--upstream",
                String.valueOf(POSTGRES.port()));
        return own(new Child(
                Stream.of(exec, options, List.of("--"), List.of(command))
                        .flatMap(List::stream)
                        .toList(),
                Map.of("PGUSER", "postgres", "JAVA_OPTS", "-XX:TieredStopAtLevel=1")));
    }
}
