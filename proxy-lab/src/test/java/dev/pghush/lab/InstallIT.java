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

    @Test
    void theArchiveIsRootsAndTheSameWhoeverBuildsItAndWhenever() throws Exception {
        Path copy = scratch.path().resolve("copy");
        Child.run("sh", "-ec", """
                umask 002
                mkdir "$1"
                cd "$0"
                git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read --files-from - | tar -xm --no-same-permissions -C "$1"
                cd "$1"
                [ "$(id -u)" != 0 ] || chown -R 1234:1234 .
                TZ=Asia/Tokyo mvn --batch-mode --quiet --offline -Dmaven.test.skip=true --projects proxy-server --also-make package
                """, Machine.checkout().toString(), copy.toString());
        Path rebuilt = copy.resolve("proxy-server/target/pghush.tar.gz");
        assertThat(Child.run("tar", "-tvzf", rebuilt.toString(), "--numeric-owner")
                        .lines())
                .isNotEmpty()
                .anyMatch(line -> line.endsWith(" pghush/"))
                .anyMatch(line -> line.endsWith(" pghush/lib/"))
                .allMatch(line -> line.matches("(.rwxr-xr-x|-rw-r--r--) 0/0 .*"));
        assertThat(rebuilt)
                .as("the archive, if no file is left over from an older build")
                .hasSameBinaryContentAs(Path.of(ARCHIVE));
    }

    @Test
    void aCloneBuildsItselfRunsTheDemoAndCleansUpOnCtrlC() throws Exception {
        Path clone = scratch.path().resolve("clone");
        Path temporary = Files.createDirectory(scratch.path().resolve("tmp"));
        Child.run(
                "git",
                "clone",
                "--quiet",
                Machine.checkout().toRealPath().toUri().toString(),
                clone.toString());
        assertThat(Child.run(clone + "/pghush", "demo", "--help")).contains("building", "--stay");
        // A shell makes its background jobs ignore SIGINT, and this test may be one.
        Child demo = own(new Child(
                List.of("env", "--default-signal=INT", clone + "/pghush", "demo", "--stay"),
                Map.of("JAVA_OPTS", "-Djava.io.tmpdir=" + temporary)));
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

    @Test
    void theImagesRuntimeServesTlsAsAPlainUserWithNothingWritable() throws Exception {
        Path home = scratch.path().resolve("image");
        Image.assemble(home);
        Path launcher = launcher(String.join(" ", Machine.unprivileged(home + "/bin/pghush")));
        // The JVM sizes itself as it would under these limits, and fails if it cannot use the AOT cache.
        ProxyProcess proxy = own(new ProxyProcess(
                launcher,
                POSTGRES.port(),
                listenerTls(SERVER) + "upstream.tls.mode = require",
                "-XX:AOTMode=on -Djava.io.tmpdir=/nonexistent -XX:MaxRAM=128m -XX:ActiveProcessorCount=1"));
        assertThat(Sql.value(
                        proxy.port(),
                        "select flood(300000)",
                        "user=scram",
                        "password=secret",
                        "sslmode=require",
                        "channelBinding=require"))
                .isEqualTo("300000");
        assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(300_000);
        assertThat(proxy.admin().get("/api/offenders")).contains("flood");
        assertThat(Files.readString(Path.of("/proc/" + proxy.process().pid() + "/maps")))
                .contains("libnetty_transport_native_", "libnetty_tcnative", "pghush.aot");
        assertThat(Files.readString(Path.of("/proc/" + proxy.process().pid() + "/status")))
                .doesNotContainPattern("Uid:\\s+0\\s");
        assertThat(proxy.process().residentBytes(true)).isLessThan(128L << 20);
        // The launcher lets the JVM pass over options that it does not know, so a lost one would go unnoticed.
        assertThat(new Child(
                                List.of(home + "/bin/pghush", "--version"),
                                Map.of("JAVA_OPTS", "-Xlog:trimnative -Xshare:auto"))
                        .succeed())
                .contains("Periodic native trim enabled");
        assertThat(new Child(
                                List.of(
                                        home + "/bin/pghush",
                                        "doctor",
                                        "--listen",
                                        String.valueOf(proxy.port()),
                                        "--url",
                                        "jdbc:postgresql://127.0.0.1:" + POSTGRES.port() + "/postgres?user=scram"),
                                Map.of("PGPASSWORD", "secret"))
                        .succeed())
                .contains("the proxy at")
                .doesNotContain("cannot use");
    }

    @Test
    void theSystemdUnitAndTheComposeFileAreWellFormed() throws Exception {
        for (String name : List.of("pghush.service", "pghush@.service")) {
            String unit = Files.readString(
                            Machine.checkout().resolve("deploy/systemd").resolve(name))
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
