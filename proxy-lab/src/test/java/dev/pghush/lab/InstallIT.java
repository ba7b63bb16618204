package dev.pghush.lab;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Image;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways to get a running proxy outside this checkout. */
@Tag("system")
class InstallIT extends Rig {
    private static final String ARCHIVE =
            Machine.checkout().resolve("proxy-server/target/pghush.tar.gz").toString();
    private static final Path UNITS = Machine.checkout().resolve("deploy/systemd");

    @Test
    void theArchiveRunsFromAnywhereThroughALink() throws Exception {
        Path home = Files.createDirectory(scratch.path().resolve("with space"));
        Child.run("tar", "-xzf", ARCHIVE, "-C", home.toString());
        Path link = Files.createSymbolicLink(scratch.path().resolve("link"), Path.of("with space/pghush/bin/pghush"));
        assertThat(Child.run(link.toString(), "check", "--config", home + "/pghush/config/etl.conf"))
                .contains("OK: ");
        Child.run(home + "/pghush/bin/pghush-prepare");
        ProxyProcess proxy = own(new ProxyProcess(link, POSTGRES.port(), DROP_ALL, ""));
        assertThat(notices(login(proxy.port()).query("select flood(999)"))).hasSize(1);
        assertThat(Files.readString(Path.of("/proc/" + proxy.process().pid() + "/maps")))
                .contains("pghush.jsa");

        // A newer Java says nothing of a class-data archive that another made.
        assertThat(new Child(
                                List.of(link.toString(), "--version"),
                                Map.of("JAVA_HOME", Image.jdk().orElseThrow().toString()))
                        .succeed())
                .matches("pghush \\S+\n");

        // The jars of another build have the same times, and may have the same sizes, but not the same classes.
        Child.run("tar", "-xzf", ARCHIVE, "-C", home.toString());
        assertThat(Child.run(link.toString(), "--version")).matches("pghush \\S+\n");
        assertThat(new Child(List.of(link.toString(), "--version"), Map.of("JAVA_OPTS", "-Xlog:class+load")).succeed())
                .contains("cli.Main source: file:");
    }

    @ParameterizedTest
    @ValueSource(ints = {21, 25})
    void theArchiveCutsAFloodOnANewerJava(int version) throws Exception {
        Path jdk = version == 25
                ? Image.jdk().orElseThrow()
                : Path.of(requireNonNull(System.getenv("PGHUSH_JDK_21"), "set PGHUSH_JDK_21"));
        assertThat(Files.readString(jdk.resolve("release"))).contains("JAVA_VERSION=\"" + version);
        Child.run("tar", "-xzf", ARCHIVE, "-C", scratch.path().toString());
        Path launcher = launcher("env JAVA_HOME=" + jdk + " " + scratch.path() + "/pghush/bin/pghush");
        ProxyProcess proxy = own(new ProxyProcess(
                launcher, POSTGRES.port(), listenerTls(SERVER) + "upstream.tls.mode = require\n" + DROP_ALL, ""));
        assertThat(Files.readSymbolicLink(Path.of("/proc/" + proxy.process().pid() + "/exe")))
                .startsWith(jdk);

        Wire client = connect(proxy.port()).secure();
        client.send(Wire.startup(0)).answer();
        List<Frame> answer = client.query("select flood(50000)");
        assertThat(value(answer)).isEqualTo("50000");
        assertThat(notices(answer)).singleElement().asString().contains("suppressed 50000");
        assertThat(Child.run(
                        launcher.toString(), "top", "--admin", proxy.admin().address()))
                .startsWith("Notices are")
                .containsPattern("flood:\\d+ +50000 ");
        proxy.process().signal("TERM");
        assertThat(proxy.process().succeed().lines())
                .as("no warning of the JVM's")
                .allMatch(line -> line.matches("\\d{4}-\\S+ +(INFO|WARN) .*"));
    }

    /** One build serves both checks, since it takes long. */
    @Test
    void aCloneBuildsTheSameArchiveRunsTheDemoAndCleansUpOnCtrlC() throws Exception {
        Path clone = scratch.path().resolve("clone");
        Path temporary = Files.createDirectory(scratch.path().resolve("tmp"));
        String help = Child.run("sh", "-ec", """
                umask 002
                mkdir "$1"
                cd "$0"
                git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read --files-from - | tar -xm --no-same-permissions -C "$1"
                [ "$(id -u)" != 0 ] || chown -R 1234:1234 "$1"
                cd /
                TZ=Asia/Tokyo "$1/pghush" demo --help
                """, Machine.checkout().toString(), clone.toString());
        assertThat(help).contains("building", "--stay");
        Path rebuilt = clone.resolve("proxy-server/target/pghush.tar.gz");
        assertThat(Child.run("tar", "-tvzf", rebuilt.toString(), "--numeric-owner")
                        .lines())
                .isNotEmpty()
                .anyMatch(line -> line.endsWith(" pghush/"))
                .anyMatch(line -> line.endsWith(" pghush/lib/"))
                .allMatch(line -> line.matches("(.rwxr-xr-x|-rw-r--r--) 0/0 .*"));
        assertThat(rebuilt)
                .as("the archive, if no file is left over from an older build")
                .hasSameBinaryContentAs(Path.of(ARCHIVE));

        // A shell makes its background jobs ignore SIGINT, and this test may be one.
        Child demo = own(new Child(
                List.of("env", "--default-signal=INT", clone + "/pghush", "demo", "--stay"),
                Map.of("JAVA_OPTS", "-Djava.io.tmpdir=" + temporary)));
        // Each wait has a minute, which the whole demo can outlast on a busy machine.
        demo.awaitOutput("Running through pghush, drop rule");
        demo.awaitOutput("Running a small shop");
        int proxy =
                Integer.parseInt(demo.awaitOutput("through it: .* -p (\\d+)").group(1));
        int server = Integer.parseInt(demo.awaitOutput("directly: .* -p (\\d+)").group(1));
        assertThat(demo.output())
                .containsPattern("direct .* (\\S+ MB) +\\S+ MB +-\n.*\npghush, drop rule .* 0 B +0 B +\\1\n")
                .contains("results are equal", "300000 notices came from other servers", "processing row <n>")
                .doesNotContain("building");
        assertThat(Sql.value(proxy, "select flood(3)")).isEqualTo("3");
        demo.signal("INT");
        demo.exitStatus();
        assertThat(List.of(proxy, server)).noneMatch(Machine::listening);
        assertThat(temporary).isEmptyDirectory();
    }

    /** systemd moves the folder to /run/private, which only root can enter, if a dynamic user's unit preserves it. */
    @Test
    void noUnitHidesItsSocketsOrTakesThemFromASuccessor() throws Exception {
        for (String name : List.of("pghush.service", "pghush-sockets.service")) {
            assertThat(Files.readAllLines(UNITS.resolve(name)))
                    .contains("RuntimeDirectory=pghush")
                    .noneMatch(line -> line.startsWith("RuntimeDirectoryPreserve"));
        }
        assertThat(Files.readAllLines(UNITS.resolve("pghush@.service")))
                .contains("Requires=pghush-sockets.service", "ReadWritePaths=/run/pghush")
                .noneMatch(line -> line.startsWith("RuntimeDirectory"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"17", "21"})
    void anOldUpdateOfJavaStartsWithNoWarning(String version) throws Exception {
        String variable = "PGHUSH_OLD_JDK_" + version;
        String jdk = requireNonNull(System.getenv(variable), "set " + variable);
        Path launcher = launcher("env JAVA_HOME=" + jdk + " " + ProxyProcess.launcher(Machine.checkout()));
        assertThat(Child.run(launcher.toString(), "--version")).matches("pghush \\S+\n");
        ProxyProcess proxy = own(new ProxyProcess(launcher, POSTGRES.port(), DROP_ALL, ""));
        assertThat(Files.readSymbolicLink(Path.of("/proc/" + proxy.process().pid() + "/exe")))
                .startsWith(Path.of(jdk));
        assertThat(notices(login(proxy.port()).query("select flood(999)"))).hasSize(1);
        assertThat(proxy.process().output().lines()).allMatch(line -> line.matches("\\d{4}-\\S+ +(INFO|WARN) .*"));
    }

    @Test
    void theSystemdUnitAndTheComposeFileAreWellFormed() throws Exception {
        scratch.write("pghush-sockets.service", Files.readString(UNITS.resolve("pghush-sockets.service")));
        for (String name : List.of("pghush.service", "pghush@.service")) {
            String unit = Files.readString(UNITS.resolve(name))
                    .replaceAll(
                            "/opt/pghush(-%i)?/bin/pghush",
                            ProxyProcess.launcher(Machine.checkout().toRealPath())
                                    .toString());
            String installed = scratch.write(name.replace("@", "@blue"), unit).toString();
            assertThat(Child.run("systemd-analyze", "verify", installed)).doesNotContain("pghush");
            Child.run("systemd-analyze", "security", "--offline=true", "--threshold=20", installed);
        }
        String compose = Child.run(
                "docker-compose",
                "--file",
                Machine.checkout().resolve("deploy/compose/compose.yaml").toString(),
                "config");
        assertThat(Pattern.compile("source: (.*)").matcher(compose).results().map(mount -> Path.of(mount.group(1))))
                .isNotEmpty()
                .allMatch(Files::exists);
    }
}
