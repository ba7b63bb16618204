package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.session.CloseReason;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.ConfigSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The manual against the program. */
@Tag("any-server")
class ManualIT extends Rig {
    private static final Path DOCS = Machine.checkout().resolve("docs");

    @Test
    void everyConfigurationBlockPassesCheck() throws Exception {
        List<String> blocks = new ArrayList<>();
        for (Path page : pages()) {
            Pattern.compile("(?s)```hocon\n(.*?)```")
                    .matcher(Files.readString(page))
                    .results()
                    .forEach(block -> blocks.add(block.group(1)));
        }
        assertThat(blocks).hasSizeGreaterThan(15);
        for (String block : blocks) {
            Printed check = pghush(
                    "check", "--config", scratch.write("block.conf", block).toString());
            assertThat(check.status()).as("%s%s", block, check.err()).isZero();
            assertThat(check.err()).as(block).doesNotContain("never match");
        }
    }

    @Test
    void everySettingMatchKeyAndMetricIsDescribed() throws Exception {
        assertThat(Files.readString(DOCS.resolve("configuration.md")))
                .contains(quoted(new ConfigSource(null, Map.of(), Map.of()).load().taken().keySet().stream()));
        assertThat(Files.readString(DOCS.resolve("rules.md")))
                .contains(quoted(Stream.of(MatchKey.values()).map(Words::of)));

        Hush proxy = proxy(listenerTls(SERVER)
                + "rules = [{ name = w, action = drop, mode = observe }, { name = d, action = drop }]");
        Sql.value(proxy.port(), "select flood(1)", "sslmode=require");
        Stream<String> metrics = Pattern.compile("# TYPE (pghush_\\w+)")
                .matcher(proxy.admin().get("/metrics"))
                .results()
                .map(type -> type.group(1));
        assertThat(Files.readString(DOCS.resolve("metrics.md")))
                .contains(quoted(metrics))
                .contains(quoted(Stream.of(CloseReason.values()).map(CloseReason::label)));
    }

    @Test
    void everyLinkLeadsSomewhere() throws Exception {
        for (Path page : pages()) {
            for (MatchResult link : Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]+))?")
                    .matcher(Files.readString(page))
                    .results()
                    .toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).exists();
                if (link.group(2) != null) {
                    assertThat(Files.readAllLines(target).stream()
                                    .filter(line -> line.startsWith("#"))
                                    .map(heading -> heading.toLowerCase(Locale.ROOT)
                                            .replaceAll("^#+ |[^\\w -]", "")
                                            .replace(' ', '-')))
                            .as("the headings of %s, for a link in %s", target, page)
                            .contains(link.group(2));
                }
            }
        }
    }

    private static List<String> quoted(Stream<String> names) {
        return names.map(name -> "`" + name + "`").toList();
    }

    private static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(DOCS);
                Stream<Path> top = Files.list(Machine.checkout())) {
            return Stream.concat(docs, top)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }
}
