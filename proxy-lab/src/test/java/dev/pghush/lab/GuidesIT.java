package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Runs the commands of the README and of the guides in their order, with this test's addresses and files in place of theirs.
 * {@code ./pghush vm} runs those of the guides to deployment.
 */
@Tag("clients")
@Tag("process")
class GuidesIT extends Rig {
    /** The suite itself, the demo that has a test of its own, and the install that needs a machine of its own. */
    private static final Pattern RUN_ELSEWHERE =
            Pattern.compile("(?m)^(mvn verify|\\./pghush demo|sudo apt install) .*\n");

    private final String server = "localhost:" + POSTGRES.port();
    private final Map<String, String> environment = new HashMap<>();

    @AfterEach
    void resetTheRole() throws Exception {
        POSTGRES.sql("alter role scram reset all");
    }

    @Test
    void theReadmeFindsAColumnAndCutsAFlood() throws Exception {
        assertThat(follow("README.md"))
                .contains("[wide-column]", "pghush: suppressed", "inline_code_block:1", "hush-inline-code-block");
    }

    @Test
    void theGuideToHostedDatabasesEndsWithABaselineAndAUrlForClients() throws Exception {
        environment.put(
                "PGSSLROOTCERT", scratch.write("ca.pem", CA.certificatePem()).toString());
        assertThat(follow("docs/hosted.md"))
                .contains("[wide-column]", "caused 0 notices", "to pghush.baseline", "with their own password");
    }

    @Test
    void theGuideToTrafficNamesTheColumn() throws Exception {
        assertThat(follow("docs/traffic.md")).contains("columns: body");
    }

    @Test
    void theGuideToFloodsEndsWithARuleInTheFileAndAGateThatPasses() throws Exception {
        assertThat(follow("docs/finding-floods.md")).contains("Added to pghush.conf", "Wrote 1 flood");
    }

    @Test
    void theGuideToTheGateRecordsStatementsAndExpandsUrls() throws Exception {
        assertThat(follow("docs/exec.md")).contains("Wrote 1 flood and 2 statements");
    }

    @Test
    void theGuideToLogsNamesTheFunction() throws Exception {
        assertThat(follow("docs/analyze.md")).contains("load_row:4");
    }

    private String follow(String page) throws Exception {
        String listen = String.valueOf(Machine.freePort());
        Path log = scratch.write("postgresql.log", """
                2026-01-05 03:00:00.123 UTC [71] etl@shop NOTICE:  loading order 1
                2026-01-05 03:00:00.123 UTC [71] etl@shop CONTEXT:  PL/pgSQL function load_row(integer) line 4 at RAISE
                """.repeat(500));
        String commands = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(Machine.checkout().resolve(page)))
                .results()
                .map(block -> RUN_ELSEWHERE.matcher(block.group(1)).replaceAll(""))
                .collect(joining())
                .replace("shop:...@db.example.test:25432/shop", "scram:secret@" + server + "/postgres")
                .replace("ROLE shop", "ROLE scram")
                .replace("localhost:5432", server)
                .replaceAll("(?<=-p |--listen )2?6432", listen)
                .replaceAll("/var/log/postgresql\\S*", log.toString());
        environment.putAll(Map.of(
                "LAUNCHER",
                ProxyProcess.launcher(Machine.checkout()).toString(),
                "JAVA_OPTS",
                "-XX:TieredStopAtLevel=1",
                "PGHUSH_LISTEN_ADDRESS",
                listen,
                "PGHUSH_ADMIN_ADDRESS",
                "127.0.0.1:" + Machine.freePort(),
                "DATABASE_URL",
                "postgresql://postgres@" + server + "/postgres",
                "PGHOST",
                "localhost",
                "PGPORT",
                String.valueOf(POSTGRES.port()),
                "PGUSER",
                "postgres"));
        String reader =
                Path.of(Rig.class.getResource("/guides/reader.sh").toURI()).toString();
        return own(new Child(
                        List.of(
                                "bash",
                                "-c",
                                "cd \"$0\"; . \"$1\"\n" + commands,
                                scratch.path().toString(),
                                reader),
                        environment))
                .succeed();
    }
}
