package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.text.Glob;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ConfigTest {
    private static final String CLEAN = """
            pghush {
              upstream.address = "db:5432"
              rules = [
                { name = a, match { severity = [notice], sqlstate = ["01000"] }, action = rate-limit, rate = "100/s", truncate = 64KiB }
              ]
            }
            """;

    @TempDir
    Path directory;

    static Stream<byte[]> sameMeaning() {
        String json = """
                {"pghush": {"upstream": {"address": "db:5432"}, "rules": [{"name": "a", "match": {"severity": "notice", "sqlstate": "01000"},
                 "action": "rate-limit", "rate": "100/s", "truncate": 65536}]}}""";
        Stream<byte[]> encodings = Stream.of(
                ("\ufeff" + CLEAN).getBytes(UTF_8),
                ("\ufeff" + CLEAN).getBytes(UTF_16LE),
                CLEAN.getBytes(UTF_16),
                CLEAN.getBytes(UTF_16BE),
                CLEAN.getBytes(UTF_16LE));
        Stream<String> spellings = Stream.of(
                json,
                "PGHUSH { Upstream { Address = other } }\n" + CLEAN,
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                CLEAN.replace("rate-limit", "Rate_Limit")
                        .replace("notice", "NOTICE")
                        .replace("action", "Action"),
                CLEAN.replace("[notice]", "notice").replace("[\"01000\"]", "01000"),
                CLEAN.replace("100/s", "100 / sec"),
                CLEAN.replace("\"100/s\"", "100 per second"),
                CLEAN.replace("64KiB", "64kB"),
                CLEAN.replace("64KiB", "64 KB"),
                CLEAN.replace("\"db:5432\"", "db:5432 # the primary's"),
                CLEAN.replace("\"db:5432\"", "postgres://db:5432"),
                CLEAN.replace("\"db:5432\"", "${DB_HOST}\":5432\""),
                CLEAN.replace("db:5432", "jdbc:postgresql://db/shop"));
        return Stream.concat(encodings, spellings.map(text -> text.getBytes(UTF_8)));
    }

    @ParameterizedTest
    @MethodSource
    void sameMeaning(byte[] saved) throws Exception {
        Settings clean = load(CLEAN.getBytes(UTF_8));
        Settings variant = load(saved);
        assertThat(variant.rules()).isEqualTo(clean.rules());
        assertThat(variant.taken()).isEqualTo(clean.taken());
    }

    @Test
    void everyMistakeIsReportedAtOnceWithItsLineAndItsCure() {
        assertThat(problems("""
                pghush {
                  upstrem.address = "db:5432"
                  rules = [
                    { name = a, action = dorp }
                    { name = a, action = drop }
                    { name = b, action = drop, burst = 5 }
                    { name = c, action = drop, match.severity = [] }
                    { name = d, action = drop, match.message = "(?=x)" }
                    { name = e, action = rate-limit, rate = 100 }
                    { name = f, action = drop, severity = notice }
                  ]
                }
                mode = observe
                """))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith("p.conf:2: upstrem")
                                .contains("unknown key; did you mean \"upstream\"?"),
                        line -> assertThat(line)
                                .startsWith(
                                        "p.conf:4: rules[0].action = \"dorp\": did you mean \"drop\"? Allowed: pass, drop"),
                        line -> assertThat(line).startsWith("p.conf:5: ").contains("duplicate", "p.conf:4"),
                        line -> assertThat(line)
                                .startsWith("p.conf:6: ")
                                .contains("burst does not belong to action = drop"),
                        line -> assertThat(line).startsWith("p.conf:7: ").contains("the list is empty"),
                        line -> assertThat(line).startsWith("p.conf:8: ").contains("RE2 cannot take"),
                        line -> assertThat(line).startsWith("p.conf:9: ").contains("rate = 100: a rate needs a unit"),
                        line -> assertThat(line).startsWith("p.conf:10: ").contains("move it into match"),
                        line -> assertThat(line).startsWith("p.conf:13: mode is outside the pghush"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``                                                                       | the file is empty
            pghush.mode = “observe”                                                  | curly quotes
            pghush.upstream.address = “db:5432”                                      | curly quotes
            pghush.mode = 'observe'                                                  | single quotes
            pghush { mode = observe                                                  | p.conf:1:
            include "other.conf"                                                     | include is not supported
            pghush.mode = ${pghush.log}                                              | only name an environment variable
            pghush.mode = ${NOT_SET}                                                 | is not set
            pghush.listen.address = "postgres://me:hunter2@db/x"                     | "postgres://...@db/x": an address takes no user
            pghush.upstream.address = "localhost:6432"                               | where the proxy itself listens
            pghush.upstream.connect-timeout = 5                                      | a time with its unit
            pghush.upstream.tls.mode = verify-ca                                     | needs ca
            pghush.listen.tls.certificate = c.pem                                    | needs key beside it
            pghush.mutes = { name = m, level = error }                               | crash warnings
            pghush.mutes = { name = m, match.severity = info }                       | unknown key
            pghush.tests = { name = t }                                              | could not fail
            pghush.rules = { name = r, action = drop, match.user = null }            | give a value
            pghush.rules = { name = r, action = rate-limit, rate = "1k/s" }          | expected a rate
            pghush.rules = { name = r, action = rate-limit, rate = "1kB/s", burst = 9 } | the burst needs a unit
            pghush.rules = { name = r, action = drop, match.message = "((a{999}){999}){999}" } | too large
            """)
    void whatIsAmbiguousOrWrongIsNamed(String file, String cause) {
        assertThat(problems(file)).singleElement().asString().contains(cause);
    }

    @Test
    void aFilePastALimitIsRefused() {
        assertThat(problems("#".repeat((1 << 20) + 1)))
                .singleElement()
                .asString()
                .contains("1 MiB");
        assertThat(problems("pghush = " + "[".repeat(100_000)))
                .singleElement()
                .asString()
                .contains("nest deeper");
        assertThat(problems("pghush" + ".a".repeat(100_000) + " = 1"))
                .singleElement()
                .asString()
                .contains("nest");
        assertThat(problems("pghush.rules = [" + "{},".repeat(1001) + "]"))
                .singleElement()
                .asString()
                .contains("the limit is 1000");
    }

    @Test
    void colonsAndStarsNeedNoQuotesWhereTheyAreUsual() throws Exception {
        Settings settings = load("""
                pghush { listen.address = [::1]:7000, auth.passwordless-clients = [::1/128, 10.0.0.0/8]
                  rules += { name = a, action = drop, match { sqlstate = [42*, "01000"], user = etl_* } } }""".getBytes(UTF_8));
        assertThat(settings.live().routes().get(0).listen().address()).isEqualTo(new Address.Tcp("::1", 7000));
        assertThat(settings.live().routes().get(0).passwordless())
                .containsExactly(Cidr.parse("::1"), Cidr.parse("10.0.0.0/8"));
        assertThat(settings.rules().rules().get(0).match()).hasToString("user = etl_*, sqlstate = [42*, 01000]");
    }

    @Test
    void aFlagBeatsAVariableWhichBeatsTheFile() throws Exception {
        Path file = Files.writeString(
                directory.resolve("p.conf"), "pghush { listen.address = 1, upstream.address = 2, admin.address = 3 }");
        Map<String, String> environment = Map.of(
                "PGHUSH_LISTEN_ADDRESS",
                "4",
                "PGHUSH_UPSTREAM_ADDRESS",
                "5",
                "PGHUSH_PORT",
                "tcp://x",
                "PGHUSH_ATTRIBUTION_SKIP_FUNCTIONS",
                "a, b*");
        Settings settings = new ConfigSource(file, environment, Map.of("listen.address", "6")).load();
        assertThat(List.of(
                        settings.live().routes().get(0).listen().address(),
                        settings.live().routes().get(0).upstream().address(),
                        settings.startup().admin()))
                .hasToString("[127.0.0.1:6, 127.0.0.1:5, 127.0.0.1:3]");
        assertThat(settings.startup().skipFunctions()).containsExactly(new Glob("a"), new Glob("b*"));
    }

    @ParameterizedTest
    @CsvSource({"localhost,false,DISABLE", "unix:/run/s,true,DISABLE", "db,false,PREFER", "db,true,REQUIRE"})
    void autoNeverLetsAClientsTlsEndInClearOnANetwork(String upstream, boolean certificate, TlsMode mode)
            throws Exception {
        String tls = certificate ? "listen.tls { certificate = c, key = k }" : "";
        assertThat(load(("pghush { upstream.address = " + upstream + "\n" + tls + " }").getBytes(UTF_8))
                        .live()
                        .routes()
                        .get(0)
                        .upstream()
                        .mode())
                .isEqualTo(mode);
    }

    private Settings load(byte[] content) throws IOException, ConfigException {
        return new ConfigSource(Files.write(directory.resolve("p.conf"), content), Map.of("DB_HOST", "db"), Map.of())
                .load();
    }

    private List<String> problems(String content) {
        Throwable thrown = catchThrowable(() -> load(content.getBytes(UTF_8)));
        assertThat(thrown).isInstanceOf(ConfigException.class);
        return ((ConfigException) thrown)
                .problems().stream()
                        .map(line -> line.replace(directory + File.separator, ""))
                        .toList();
    }
}
