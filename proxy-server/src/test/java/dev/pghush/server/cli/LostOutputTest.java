package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Every command prints through {@link Main}, so one stands for all. */
class LostOutputTest {
    private final ProcessBuilder analyze = new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "analyze",
            "--json",
            "-");

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux has /dev/full.")
    void outputOntoAFullDiskFailsTheCommand() throws Exception {
        Process process = analyze.redirectOutput(new File("/dev/full")).start();
        assertThat(finish(process)).contains("pghush: cannot write the output: ");
        assertThat(process.waitFor()).isOne();
    }

    @Test
    void aReaderThatClosesItsPipeIsNoFailure() throws Exception {
        Process process = analyze.start();
        process.getInputStream().close();
        assertThat(finish(process)).doesNotContain("pghush:");
        assertThat(process.waitFor()).isZero();
    }

    /** Ends the log, for which the command has been waiting, and returns its standard error. */
    private static String finish(Process process) throws IOException {
        process.getOutputStream().close();
        return new String(process.getErrorStream().readAllBytes(), UTF_8);
    }
}
