package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.server.config.SuggestedRule.Setting;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigEditTest {
    private static final List<ConfigEdit.Entry> NEW = entry("new", new Setting("action", "drop"));
    private static final List<ConfigEdit.Entry> MUTE = entry("m", new Setting("level", "warning"));
    private static final String DEFAULTS = "verbose-output warning-flood server-flood flood-guard";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            pghush {~  mode = observe # rules = [ kept ]~  rules = [~    { name = a, action = pass }~  ]~} | a
            pghush { mode = observe, Rules: [{ name = a, match.user = "rules = [", action = pass }] }   | a
            pghush.mode = observe~pghush.rules = []                                                        | ``
            pghush { mode = observe } // no rules                                                          | DEFAULTS
            {"pghush": {"mode": "observe", "rules": [{"name": "a", "action": "pass"}]}}                    | a
            {"pghush": {"mode": "observe"}}                                                                | DEFAULTS
            pghush { mode = observe, rules { name = a, action = pass } }                                   | a
            pghush.mode = observe~pghush.rules += { name = a, action = pass }~pghush.rules += { name = b, action = pass } | a b
            pghush { mode = observe, rules = [{ name = lost, action = pass }], rules = [{ name = a, action = pass }] }    | a
            """)
    void theRulesGoOnTopAndEverythingElseStays(String content, String own) throws Exception {
        String before = content.replace('~', '\n');
        Path file = Files.writeString(folder.resolve("c"), before);
        ConfigEdit edit = ConfigEdit.of(file);
        assertThat(edit.addRules("default", NEW)).hasSize(1);
        assertThat(edit.addRules("default", NEW)).isEmpty();
        assertThat(edit.addMutes("default", MUTE)).hasSize(1);
        edit.save();

        Settings settings = new ConfigSource(file, Map.of(), Map.of()).load();
        assertThat(settings.rules().rules())
                .map(Rule::name)
                .containsExactly(("new " + own.replace("DEFAULTS", DEFAULTS)).split(" "));
        assertThat(settings.rules().mutes()).hasSize(1);
        assertThat(settings.rules().mode()).isEqualTo(Mode.OBSERVE);
        assertThat(Files.readString(file).chars().boxed().toList())
                .containsSubsequence(before.chars().boxed().toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {~  "pghush": {~    "rules": [~      {"name": "a", "action": "pass"}~    ]~  }~}                | a
            {"pghush":{"rules":[ ],"mutes":[]}}                                                              | ``
            {"pghush":{}}                                                                                    | DEFAULTS
            {~"PgHush" : {"mode": "observe"}~}                                                               | DEFAULTS
            {"pghush": {"rules": {"name": "a", "match": {"user": "}"},~"action": "pass"}, "mode": "observe"}} | a
            {"pghush": {"routes": [{"name": "r", "rules": [{"name": "b", "action": "pass"}]}]}}              | DEFAULTS
            """)
    void aJsonFileStaysJson(String content, String own) throws Exception {
        String before = content.replace("~", "\r\n");
        Path file = Files.writeString(folder.resolve("c.json"), before);
        ConfigEdit edit = ConfigEdit.of(file);
        edit.addRules("default", NEW);
        edit.addMutes("default", MUTE);
        edit.save();

        String after = Files.readString(file);
        try (JsonParser strict = new JsonFactory()
                .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
                .createParser(after)) {
            strict.nextToken();
            assertThat(strict.skipChildren().nextToken()).isNull();
        }
        RuleSet rules = new ConfigSource(file, Map.of(), Map.of()).load().rules();
        assertThat(rules.rules())
                .map(Rule::name)
                .containsExactly(("new " + own.replace("DEFAULTS", DEFAULTS)).split(" "));
        assertThat(rules.mutes()).hasSize(1);
        if (own.equals("DEFAULTS")) {
            assertThat(rules.rules()).containsAll(load("").rules().rules());
        }
        assertThat(after.chars().boxed().toList())
                .containsSubsequence(before.chars().boxed().toList());
    }

    @Test
    void anEditSinceTheFileWasReadIsNotOverwritten() throws Exception {
        Path file = Files.writeString(folder.resolve("c"), "pghush {}");
        ConfigEdit edit = ConfigEdit.of(file);
        edit.addRules("default", NEW);
        Files.writeString(file, "pghush.mode = observe");
        assertThatThrownBy(edit::save).hasMessageContaining("edited meanwhile");
        assertThat(file).hasContent("pghush.mode = observe");
    }

    @Test
    void theEncodingTheLineEndsThePermissionsAndALinkAreKept() throws Exception {
        Path real = Files.writeString(folder.resolve("real"), "\ufeff# größe\r\npghush.rules = [\r\n]\r\n", UTF_16LE);
        Files.setPosixFilePermissions(real, PosixFilePermissions.fromString("rw-r-----"));
        Path link = Files.createSymbolicLink(folder.resolve("link"), real);
        ConfigEdit edit = ConfigEdit.of(link);
        edit.addRules("default", NEW);
        edit.save();
        assertThat(Files.readString(real, UTF_16LE))
                .startsWith("\ufeff# größe\r\n")
                .contains("\"new\"")
                .doesNotContainPattern("[^\r]\n");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(real)))
                .isEqualTo("rw-r-----");
        assertThat(link).isSymbolicLink();
        assertThat(folder.toFile().list()).hasSize(2);
    }

    @Test
    void anInvalidFileIsRefusedWithItsMistake() throws Exception {
        Path file = Files.writeString(folder.resolve("c"), "pghush.rules = [{ name = a, action = dorp }]");
        assertThatThrownBy(() -> ConfigEdit.of(file)).hasMessageContaining("dorp");
    }

    @Test
    void numbersAndGlobsAreReadAsProgramsAndPeopleWriteThem() throws Exception {
        Settings odd = load("""
                attribution.skip_functions = [log_*], cost.per-gb = 9E-02, limits { keys = 1e+06, notice-inspect = 1.024e3 }
                rules = [{ name = r, action = rate-limit, rate = "1e+03/s", burst = 1000.0, spare = 2e1 }]""");
        Settings plain = load("""
                attribution.skip-functions = ["log_*"], cost.per-gb = 0.09, limits { keys = 1000000, notice-inspect = 1024 }
                rules = [{ name = r, action = rate-limit, rate = "1000/s", burst = 1000, spare = 20 }]""");
        assertThat(odd.taken()).isEqualTo(plain.taken());
        assertThat(odd.rules()).isEqualTo(plain.rules());
        assertThatThrownBy(() -> load("limits.keys = 1.5")).hasMessageContaining("whole number");
        assertThatThrownBy(() -> load("limits.keys = 1e+99")).hasMessageContaining("whole number");
    }

    private static List<ConfigEdit.Entry> entry(String name, Setting action) {
        SuggestedRule rule = new SuggestedRule(name, List.of(new Setting("user", "a \"b\"")), List.of(action));
        return List.of(new ConfigEdit.Entry("Why.\nAnd more.", rule));
    }

    private Settings load(String settings) throws Exception {
        Path file = Files.writeString(folder.resolve("c"), "pghush {\n" + settings + "\n}");
        return new ConfigSource(file, Map.of(), Map.of()).load();
    }
}
