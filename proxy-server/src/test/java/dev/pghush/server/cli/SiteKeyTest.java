package dev.pghush.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SiteKeyTest {
    private static final String RULE =
            "pghush.rules = [{ name = one, match.site = \"00000000000000AB\", action = drop }]\n";

    @TempDir
    Path folder;

    @Test
    void explainTakesTheSiteOfItsNotice() throws IOException {
        assertThat(run(RULE, "explain", "--site", "00000000000000ab")).contains("verdict: suppress");
        assertThat(run(RULE, "explain", "--site", "00000000000000ac"))
                .contains("it wants site = 00000000000000ab", "verdict: pass");
        assertThat(run(RULE, "explain", "--site", "sync:12")).contains("16 hexadecimal digits");
    }

    @Test
    void aFilesTestsDoToo() throws IOException {
        String test = "pghush.tests = [{ name = cut, notice.site = \"%s\", expect.rule = one }]";
        assertThat(run(RULE + test.formatted("00000000000000ab"), "check")).doesNotContain("failed");
        assertThat(run(RULE + test.formatted("00000000000000ac"), "check")).contains("test \"cut\" failed");
    }

    private String run(String file, String... arguments) throws IOException {
        Path config = Files.writeString(folder.resolve("pghush.conf"), file);
        StringWriter out = new StringWriter();
        Main.execute(
                new PrintWriter(out),
                new PrintWriter(out),
                Stream.concat(Stream.of(arguments), Stream.of("--config", config.toString()))
                        .toArray(String[]::new));
        return out.toString();
    }
}
