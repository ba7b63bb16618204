package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SavedFileTest {
    private static final byte[] NEW = "new".getBytes(UTF_8);

    @TempDir
    Path folder;

    @Test
    void aWriteThatFailsLeavesTheOldFileWholeAndNothingElse() throws Exception {
        Path replaced = Files.writeString(folder.resolve("replaced"), "old");
        Path overwritten = Files.writeString(folder.resolve("overwritten"), "old");
        Files.createLink(folder.resolve("hard link"), overwritten);
        // A limit on the size of files fails a write halfway, as a full disk does.
        assertThat(shell("ulimit -f 1; save 5000 replaced overwritten absent").lines())
                .map(line -> line.substring(0, line.indexOf(':')))
                .containsExactly("cannot write replaced", "cannot write overwritten", "cannot write absent");
        assertThat(replaced).hasContent("old");
        assertThat(overwritten).hasContent("old");
        assertThat(folder.toFile().list()).hasSize(3);
    }

    @Test
    void aFileIsReplacedInOneStepAndKeepsItsModeAndOwner() throws IOException {
        Path file = Files.writeString(folder.resolve("f"), "the old text");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-rw----"));
        if (Files.getAttribute(file, "unix:uid").equals(0)) {
            Files.setAttribute(file, "unix:uid", 4321);
        }
        Map<String, Object> before = Files.readAttributes(file, "unix:uid,gid,mode");
        try (var reader = Files.newInputStream(file)) {
            SavedFile.save(file, NEW);
            assertThat(reader).hasContent("the old text");
        }
        assertThat(file).hasContent("new");
        assertThat(Files.readAttributes(file, "unix:uid,gid,mode")).isEqualTo(before);
    }

    @Test
    void linksStayLinksAlsoToAFileThatIsYetToBeMade() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of("real"));
        SavedFile.save(link, "the old text".getBytes(UTF_8));
        Path hard = Files.createLink(folder.resolve("hard"), folder.resolve("real"));
        SavedFile.save(link, NEW);
        assertThat(link).isSymbolicLink();
        assertThat(hard).hasContent("new");
    }

    @Test
    void standardOutputKeepsWhatIsWrittenBeforeAndAfter() throws Exception {
        assertThat(shell("(echo before; save 3 /dev/stdout /dev/fd/3; echo after) 3>&2 > out"))
                .isEqualTo("xxx");
        assertThat(folder.resolve("out")).hasContent("before\nxxxafter\n");
    }

    @Test
    void whatCannotBeWrittenIsNamedWithItsCause() throws IOException {
        Path loop = Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));
        assertThatThrownBy(() -> SavedFile.check(loop)).hasMessageContaining("form a loop");
        assertThatThrownBy(() -> SavedFile.check(folder)).hasMessageEndingWith("it is a folder");
        assertThatThrownBy(() -> SavedFile.check(folder.resolve("a/b"))).hasMessageContaining("there is no folder");
    }

    /** Runs a script in which {@code save SIZE FILE...} is {@link Saver}, and returns what it printed. */
    private String shell(String script) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(
                "sh",
                "-c",
                "save() { \"$0\" -XX:-UsePerfData '" + Saver.class.getName() + "' \"$@\"; }; " + script,
                System.getProperty("java.home") + "/bin/java");
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        builder.environment().remove("JAVA_TOOL_OPTIONS");
        Process shell =
                builder.directory(folder.toFile()).redirectErrorStream(true).start();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertThat(shell.waitFor()).as(output).isZero();
        return output;
    }

    static final class Saver {
        private Saver() {}

        public static void main(String[] args) {
            for (int i = 1; i < args.length; i++) {
                try {
                    SavedFile.save(
                            Path.of(args[i]),
                            "x".repeat(Integer.parseInt(args[0])).getBytes(UTF_8));
                } catch (IOException e) {
                    System.out.println(e.getMessage());
                }
            }
        }
    }
}
