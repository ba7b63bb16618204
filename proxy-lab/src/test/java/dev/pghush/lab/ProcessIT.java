package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.run.Pghush;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The program as it ships: its start, its signals, its log and its memory. */
@Tag("process")
class ProcessIT extends Rig {
    private static final String LAUNCHER =
            ProxyProcess.launcher(Machine.checkout()).toString();

    @Test
    void runNeedsNoFileAndSaysWhatItDoes() throws Exception {
        Child proxy = own(new Child(
                LAUNCHER,
                "run",
                "--upstream",
                "localhost:" + POSTGRES.port(),
                "--listen",
                "127.0.0.1:0",
                "--admin",
                "127.0.0.1:0"));
        int port = Integer.parseInt(
                proxy.awaitOutput("listening on 127.0.0.1:(\\d+)").group(1));
        proxy.awaitOutput("Rule flood-guard: rate-limit to 20/s per session, burst 200");
        assertThat(proxy.output())
                .contains("Forwarding to localhost:" + POSTGRES.port() + " (TLS mode disable, chosen by auto)");
        assertThat(notices(login(port).query("select flood(10000)"))).hasSizeBetween(201, 400);

        Child second = new Child(LAUNCHER, "run", "--listen", "127.0.0.1:" + port);
        assertThat(second.exitStatus()).isOne();
        assertThat(second.output())
                .isEqualTo("pghush: cannot listen on 127.0.0.1:" + port
                        + ": Address already in use; choose another address with --listen or listen.address\n");
    }

    @Test
    void theConfigurationMayComeThroughAPipe() throws Exception {
        String command = "cat \"$1\" | \"$2\" run --config /dev/stdin";
        Path file = scratch.write("piped.conf", ProxyProcess.file(POSTGRES.port(), DROP_ALL));
        assertThat(own(new Child("sh", "-c", command, "-", file.toString(), LAUNCHER))
                        .awaitOutput("Rule (.*)")
                        .group(1))
                .startsWith("all: drop");
    }

    @Test
    void hugeMessagesAndAReaderThatStopsLeaveMemoryFlat() throws Exception {
        ProxyProcess proxy = own(
                new ProxyProcess(POSTGRES.port(), "rules = [{ name = r, match.application = quiet, action = drop }]"));
        Wire client = login(proxy.port());
        String notice = "select say('notice', repeat(repeat('x', 1000), 100000))";
        assertThat(client.send(Frame.query("select repeat(repeat('x', 1000), 500000)"))
                        .weigh('D'))
                .isEqualTo(500_000_011);
        assertThat(client.send(Frame.query(notice)).weigh('N')).isGreaterThan(100_000_000);
        assertThat(notices(login(proxy.port(), "application_name", "quiet").query(notice)))
                .singleElement()
                .asString()
                .contains("1 notice (100.0 MB)");

        client.send(Frame.query("select repeat(repeat('x', 1000), 100) from generate_series(1, 20000)"));
        await().during(Duration.ofMillis(500))
                .until(() -> POSTGRES.sql("select count(*) from pg_stat_activity where wait_event = 'ClientWrite'")
                        .equals("1"));
        assertThat(client.weigh('D')).isGreaterThan(2_000_000_000);
        assertThat(proxy.process().residentBytes(true)).isLessThan(200L << 20);
    }

    @Test
    void sighupEvenUnderNohupAndAChangedFileReloadAndABadFileChangesNothing() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(launcher("nohup " + LAUNCHER), POSTGRES.port(), "rules = []", ""));
        Wire open = login(proxy.port());
        proxy.process().signal("HUP");
        await().until(() -> proxy.admin().metric("pghush_config_reloads_total", "success") == 1);
        assertThat(notices(open.query("select flood(5)"))).hasSize(5);

        proxy.configure("limits.keys = 7, rules = [{ name = all, action = drop, summary = false }]");
        proxy.process().awaitOutput("need a restart: limits.keys\n");
        assertThat(notices(open.query("select flood(5)"))).isEmpty();

        proxy.configure("rules = [{ name = all, action = pas }]");
        proxy.process().awaitOutput("the old rules stay in force: .*:5: .*did you mean \"pass\"");
        await().until(() -> proxy.admin().metric("pghush_config_reloads_total", "failure") == 1);
        assertThat(notices(open.query("select flood(5)"))).isEmpty();
        assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(15);
    }

    @Test
    void runGoesOnAfterTheUserSignals() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), ""));
        Wire open = login(proxy.port());
        for (String signal : List.of("USR2", "USR1")) {
            proxy.process().signal(signal);
            proxy.process().awaitOutput("SIG" + signal + " is ignored");
        }
        assertThat(value(open.query("select 1"))).isEqualTo("1");
        // The JVM must have been given another signal for its own use.
        assertThat(Files.readString(Path.of("/proc/" + proxy.process().pid() + "/environ"), ISO_8859_1))
                .contains("_JAVA_SR_SIGNUM=26");
    }

    @Test
    void execPassesOnSigusr2AndNotTheVariableThatMovesIt() throws Exception {
        String script =
                "trap 'exit 42' USR2; echo \"variables: $(env | grep -c SR_SIGNUM).\"; while :; do sleep 0.1; done";
        Child exec = own(
                new Child(LAUNCHER, "exec", "--upstream", "127.0.0.1:" + POSTGRES.port(), "--", "sh", "-c", script));
        assertThat(exec.awaitOutput("variables: (\\d+)\\.").group(1)).isEqualTo("0");
        exec.signal("USR2");
        assertThat(exec.exitStatus()).isEqualTo(42);
    }

    @Test
    void aConfigMapsSymlinkSwapReloads() throws Exception {
        Path mount = scratch.path();
        for (String version : List.of("1", "2")) {
            Files.writeString(
                    Files.createDirectory(mount.resolve(version)).resolve("c"),
                    ProxyProcess.file(POSTGRES.port(), version.equals("1") ? "" : DROP_ALL));
        }
        Files.createSymbolicLink(mount.resolve("..data"), Path.of("1"));
        own(new Pghush(new ConfigSource(
                Files.createSymbolicLink(mount.resolve("c"), Path.of("..data/c")), Map.of(), Map.of())));
        Files.move(
                Files.createSymbolicLink(mount.resolve("..new"), Path.of("2")),
                mount.resolve("..data"),
                StandardCopyOption.ATOMIC_MOVE);
        await().until(() -> log().contains("Rule all: drop"));
    }

    @Test
    void sigtermLetsTransactionsFinishAndCancelsPass() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), ""));
        Wire idle = login(proxy.port());
        Wire working = login(proxy.port());
        working.query("begin; create table drained (); select pg_advisory_xact_lock(1)");
        Wire pipelining = login(proxy.port())
                .send(Frame.query("select pg_advisory_xact_lock(1)"), Frame.query("select 'queued'"));
        await().until(() ->
                POSTGRES.sql("select count(*) from pg_locks where not granted").equals("1"));
        Wire sleeping = login(proxy.port()).send(Frame.query(SLEEP));
        awaitSleepers(1);
        proxy.process().signal("TERM");

        assertThat(error(idle.answer())).startsWith("57P01");
        assertThatThrownBy(() -> proxy.admin().get("/readyz")).hasMessageContaining("503");
        assertThat(proxy.admin().get("/livez")).isEqualTo("ok\n");
        assertThat(error(connect(proxy.port()).send(Wire.startup(0)).answer())).startsWith("57P03");
        connect(proxy.port()).send(sleeping.cancelRequest());
        assertThat(error(sleeping.answer())).startsWith("57014");
        assertThat(error(working.query("commit"))).isEqualTo("no error");
        assertThat(error(working.answer())).startsWith("57P01");
        assertThat(value(pipelining.ready().answer())).isEqualTo("queued");
        assertThat(proxy.process().exitStatus()).isZero();
        assertThat(POSTGRES.sql("select to_regclass('drained')")).isEqualTo("drained");
    }

    @Test
    void sessionsAreTakenDuringTheDelayAndClosedAtTheDrainTimeout() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), "shutdown { delay = 3s, drain-timeout = 200ms }"));
        proxy.process().signal("TERM");
        proxy.process().awaitOutput("Shutting down");
        Wire late = login(proxy.port());
        late.query("begin");
        assertThat(error(late.answer())).startsWith("57P01");
        assertThat(proxy.process().exitStatus()).isZero();
        assertThat(proxy.process().output()).contains("Closed 1 session still at work");
    }

    @Test
    void jsonLogsHaveOneLineAnEventLimitRepeatsAndHoldNoSecrets() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(
                POSTGRES.port(),
                "log { format = json, level = debug }, rules = [{ name = r, action = drop, log = true }]"));
        for (int i = 0; i < 100; i++) {
            connect(proxy.port()).send("password=hunter2").answer();
        }
        Sql.value(
                proxy.port(),
                "do $$ begin perform say('notice', E'two\\nlines\\x1b[2J') where 'hunter2' <> ''; end $$",
                "user=scram",
                "password=secret");
        proxy.process().awaitOutput("Left out 95 more lines");
        List<String> messages = new ArrayList<>();
        for (String line : proxy.process().output().lines().toList()) {
            messages.add((String) JSON.std.mapFrom(line).get("message"));
        }
        assertThat(messages).hasSizeLessThan(20).anyMatch(message -> message.endsWith("two\nlines\033[2J"));
        assertThat(proxy.process().output()).doesNotContain("hunter2", "secret", "\033");
    }

    @Test
    @Tag("system")
    void outOfDescriptorsItNeitherSpinsNorDies() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), ""));
        Wire open = login(proxy.port());
        String pid = "--pid=" + proxy.process().pid();
        Child.run("prlimit", pid, "--nofile=10:");
        Wire waiting = connect(proxy.port()).send(Wire.startup(0));
        // One that spun would try thousands of times, and its log would say so.
        proxy.process().awaitOutput("(?s)(Cannot accept connections for the moment: Too many open files.*){3}");
        assertThat(value(open.query("select 1"))).isEqualTo("1");
        Child.run("prlimit", pid, "--nofile=1000:");
        assertThat(value(waiting.ready().query("select 2"))).isEqualTo("2");
        assertThat(proxy.process().output().lines().filter(line -> line.contains("Cannot accept")))
                .hasSizeLessThan(5);
    }

    @Test
    @Tag("system")
    void stalledHandshakesCannotStarveCancelsSessionsOrProbes() throws Exception {
        ProxyProcess proxy =
                own(new ProxyProcess(launcher("prlimit --nofile=400 " + LAUNCHER), POSTGRES.port(), "", ""));
        Wire client = login(proxy.port()).send(Frame.query(SLEEP));
        awaitSleepers(1);
        for (int i = 0; i < 600; i++) {
            connect(proxy.port()).send("\0");
            connect(proxy.admin().port()).send("GET");
        }
        assertThat(proxy.admin().get("/livez")).isEqualTo("ok\n");
        connect(proxy.port()).send(client.cancelRequest());
        assertThat(error(client.answer())).startsWith("57014");
        assertThat(Sql.value(proxy.port(), "select 1")).isEqualTo("1");
        assertThat(proxy.process().output()).doesNotContain("Too many open files");
    }
}
