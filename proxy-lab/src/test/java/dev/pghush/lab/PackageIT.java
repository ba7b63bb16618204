package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Image;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Linux archive and the Debian package, and in them the image's runtime. They are unpacked here, never installed. */
@Tag("system")
class PackageIT extends Rig {
    private static Scratch unpacked;
    private static Path root;
    private static String archive;
    private static String deb;

    @BeforeAll
    static void build() throws IOException {
        List<String> output = new Child(
                        List.of(Machine.checkout()
                                .resolve("deploy/package/build")
                                .toString()),
                        Map.of("PGHUSH_IMAGE_JDK", Image.jdk().orElseThrow().toString()))
                .succeed()
                .lines()
                .toList();
        archive = output.get(output.size() - 2);
        deb = output.get(output.size() - 1);
        unpacked = new Scratch();
        root = unpacked.path().resolve("root");
        Child.run("dpkg-deb", "--raw-extract", deb, root.toString());
    }

    @AfterAll
    static void deleteUnpacked() {
        unpacked.close();
    }

    @Test
    void theImagesRuntimeServesTlsAsAPlainUserWithNothingWritable() throws Exception {
        Path home = root.resolve("opt/pghush");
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
    void theArchiveRunsFromAnyFolderWhateverJavaTheMachineHas() throws Exception {
        Path folder = Files.createDirectory(scratch.path().resolve("with space"));
        Child.run("tar", "-xzf", archive, "-C", folder.toString());
        Child.run("diff", "--recursive", folder + "/pghush", root + "/opt/pghush");
        assertThat(new Child(
                                List.of(folder + "/pghush/bin/pghush", "--version"),
                                Map.of("JAVA_HOME", "/nonexistent", "JAVA_OPTS", "-XX:AOTMode=on"))
                        .succeed())
                .matches("pghush \\S+\n");
    }

    @Test
    void anAgentOrAnOptionThatIsMeantForTheTestsNeitherStopsExecNorMakesNoise() throws Exception {
        Path source = scratch.write("Agent.java", "public class Agent { public static void premain(String o) {} }");
        Path manifest = scratch.write("manifest", "Premain-Class: Agent\n");
        Path agent = scratch.path().resolve("agent.jar");
        Path tools = Path.of(System.getProperty("java.home"), "bin");
        Child.run(tools + "/javac", source.toString());
        Child.run(
                tools + "/jar", "cfm", agent.toString(), manifest.toString(), "-C", scratch.path() + "", "Agent.class");
        for (String option : List.of(
                "-javaagent:" + agent,
                "-Dcom.sun.management.jmxremote",
                "--add-opens=java.base/java.lang=ALL-UNNAMED")) {
            assertThat(new Child(
                                    List.of(
                                            root + "/opt/pghush/bin/pghush",
                                            "exec",
                                            "--upstream",
                                            String.valueOf(POSTGRES.port()),
                                            "--",
                                            "echo",
                                            "it ran"),
                                    Map.of("JAVA_TOOL_OPTIONS", option))
                            .succeed())
                    .contains("it ran")
                    .doesNotContain("[error]", "[warning]");
        }
    }

    @Test
    void theCacheServesALargeHostToo() throws Exception {
        assertThat(new Child(
                                List.of(root + "/opt/pghush/bin/pghush", "--version"),
                                Map.of("JAVA_OPTS", "-XX:AOTMode=on -XX:MaxRAM=512g"))
                        .succeed())
                .matches("pghush \\S+\n");
    }

    @Test
    void execAndTopStartFromCachesOfTheirOwn() throws Exception {
        Path launcher = root.resolve("opt/pghush/bin/pghush");
        ProxyProcess proxy = own(new ProxyProcess(launcher, POSTGRES.port(), "", ""));
        Map<String, String> logged = Map.of("JAVA_OPTS", "-XX:AOTMode=on -Xlog:class+load");
        for (List<String> words : List.of(
                List.of("exec", "--upstream", String.valueOf(POSTGRES.port()), "--allow-empty", "--", "true"),
                List.of("top", "--admin", proxy.admin().address()))) {
            List<String> command = new ArrayList<>(words);
            command.add(0, launcher.toString());
            assertThat(new Child(command, logged).succeed())
                    .contains((words.get(0).equals("exec") ? "exec.PrivateRoute" : "cli.TopTable")
                            + " source: shared objects file");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-XX:+UseG1GC",
                "-XX:+UseParallelGC",
                "-XX:+UseZGC",
                "-Xshare:off",
                "-Xmx16m",
                "-Xms4m",
                "-Xmn64m"
            })
    void theCacheNeverKeepsACommandFromStarting(String option) throws Exception {
        for (String variable : List.of("JAVA_OPTS", "JAVA_TOOL_OPTIONS")) {
            assertThat(new Child(List.of(root + "/opt/pghush/bin/pghush", "--version"), Map.of(variable, option))
                            .succeed())
                    .containsPattern("(?m)^pghush \\S+$");
        }
    }

    @Test
    void thePackageIsRootsNeedsNoJavaAndKeepsItsConfiguration() throws Exception {
        assertThat(Child.run("dpkg-deb", "--contents", deb).lines())
                .allMatch(line -> line.matches("([-d]rwxr-xr-x|-rw-r--r--|l\\S+) root/root .*"))
                .anyMatch(line -> line.endsWith("/usr/bin/pghush -> /opt/pghush/bin/pghush"));
        assertThat(Child.run("dpkg-deb", "--field", deb, "Depends")).doesNotContain("java", "jre");
        assertThat("pghush " + Child.run("dpkg-deb", "--field", deb, "Version")).isEqualTo(packaged("--version"));
        assertThat(root.resolve("DEBIAN/conffiles")).hasContent("/etc/pghush/pghush.conf");
        assertThat(packaged("check", "--config", root + "/etc/pghush/pghush.conf"))
                .contains("OK: ");
        assertThat(root.resolve("lib/systemd/system/pghush.service"))
                .hasSameTextualContentAs(Machine.checkout().resolve("deploy/systemd/pghush.service"));
    }

    @Test
    void theManualPageHasTheCommandsAndTheirFlags() throws Exception {
        assertThat(Child.run("man", "--warnings", "--local-file", root + "/usr/share/man/man1/pghush.1.gz"))
                .contains("Usage: pghush run", "Usage: pghush exec", "--baseline", "/etc/pghush/pghush.conf")
                .doesNotContain("warning:", "@COMMANDS@", "@VERSION@");
    }

    @Test
    void bashCompletesCommandsAndFlags() throws Exception {
        assertThat(complete("pghush ana")).isEqualTo("analyze");
        assertThat(complete("pghush run --obs")).isEqualTo("--observe");
        assertThat(complete("pghush traffic --by col")).isEqualTo("column");
    }

    private static String complete(String line) throws IOException {
        return Child.run("bash", "-c", """
                . "$0"
                COMP_LINE=$1 COMP_WORDS=($1)
                COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                _complete_pghush 2>/dev/null
                echo "${COMPREPLY[@]}"
                """, root + "/usr/share/bash-completion/completions/pghush", line)
                .strip();
    }

    private static String packaged(String... arguments) throws IOException {
        return Child.run(Stream.concat(Stream.of(root + "/opt/pghush/bin/pghush"), Stream.of(arguments))
                .toArray(String[]::new));
    }
}
