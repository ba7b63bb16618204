package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The launcher's options for the JVM give way to the caller's, and to what the system can do. */
@Tag("process")
class LauncherIT {
    private static final String SHOW = "-XX:+PrintCommandLineFlags";

    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource({
        "JAVA_OPTS, -XX:+UseG1GC, G1",
        "JAVA_TOOL_OPTIONS, -XX:+UseG1GC, G1",
        "JDK_JAVA_OPTIONS, -XX:+UseParallelGC, Parallel",
        "_JAVA_OPTIONS, -XX:+UseG1GC, G1",
        "JDK_JAVA_OPTIONS, @FILE, Parallel",
        "JAVA_TOOL_OPTIONS, -XX:VMOptionsFile=FILE, Parallel",
        "JAVA_OPTS, -XX:+UseCompressedOops -XX:+DisableExplicitGC, Serial"
    })
    void theCallersCollectorIsUsedWhereverItIsNamed(String variable, String value, String collector) throws Exception {
        Path file = Files.writeString(folder.resolve("options"), "-XX:+UseParallelGC\n");
        assertThat(run(Map.of(variable, SHOW + " " + value.replace("FILE", file.toString())), "--version"))
                .contains("-XX:+Use" + collector + "GC")
                .doesNotContain("warning");
    }

    @Test
    void analyzeStartsInAHeapThatAVariableOfJavasLimits() throws Exception {
        assertThat(run(Map.of("JAVA_TOOL_OPTIONS", "-Xmx32m"), "analyze", "--help"))
                .startsWith("Picked up")
                .contains("Usage:");
    }

    @Test
    void trimmingIsNotAskedForWithoutGlibc() throws Exception {
        Files.createSymbolicLink(folder.resolve("getconf"), Path.of(Machine.require("false")));
        assertThat(run(Map.of("JAVA_OPTS", SHOW, "PATH", folder + ":" + System.getenv("PATH")), "--version"))
                .contains("-XX:+UseSerialGC")
                .doesNotContain("TrimNativeHeap");
    }

    @Test
    void itFindsItsFilesThroughALinkToItsFolder() throws Exception {
        Path link = Files.createSymbolicLink(
                folder.resolve("bin"), ProxyProcess.launcher(Machine.checkout()).getParent());
        assertThat(Child.run(link + "/pghush", "--version")).startsWith("pghush ");
    }

    @Test
    void aPathOutsideAsciiNeedsNoLocale() throws Exception {
        // The shell makes the name, since this JVM may have no locale either.
        assertThat(Child.run(
                        "sh",
                        "-c",
                        "f=$1/$(printf 'donn\\303\\251es') && echo 'pghush.mode = observe' >\"$f\" && LC_ALL=C \"$0\" check --config \"$f\" && rm \"$f\" && echo read",
                        ProxyProcess.launcher(Machine.checkout()).toString(),
                        folder.toString()))
                .endsWith("read\n");
    }

    @Test
    void aPodsMemoryWithAUnitIsRefused() {
        assertThatThrownBy(() -> run(Map.of("PGHUSH_POD_MIB", "192Mi"), "--version"))
                .hasMessageContaining("expected a number of MiB");
    }

    private static String run(Map<String, String> environment, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.add(0, ProxyProcess.launcher(Machine.checkout()).toString());
        return new Child(command, environment).succeed();
    }
}
