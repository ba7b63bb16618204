package dev.pghush.server.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.rules.internal.config.ConfigException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpstreamUrlTest {
    @TempDir
    Path home;

    private final Map<String, String> environment = new HashMap<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://me:hunter2@db.test/shop                                   | db.test:5432 PREFER
            postgres://me:p%2F@s?s@db.test:6543/shop?application_name=a@b        | db.test:6543 PREFER
            postgres://me:p%2F@ss?@db.test?user=me@example.org                   | db.test:5432 PREFER
            postgresql://db.test?user=me@example.org                             | db.test:5432 PREFER
            postgresql://me@[2001:db8::1]:7/shop?sslmode=require                 | [2001:db8::1]:7 REQUIRE
            postgresql://me@127.0.0.1:7/shop                                     | 127.0.0.1:7 PREFER
            postgresql://db.test/shop?sslmode=disable                            | db.test:5432 DISABLE
            postgresql://db.test/shop?sslmode=allow                              | db.test:5432 PREFER
            postgresql://db.test/shop?sslrootcert=system                         | db.test:5432 VERIFY_FULL
            postgresql://db.test/shop?sslmode=require&channel_binding=require    | db.test:5432 VERIFY_FULL
            postgresql://db.test/shop?sslmode=verify-ca&sslrootcert=%2Fa+b%20c   | db.test:5432 VERIFY_CA /a+b c
            postgresql://db.test/shop?ssl=true                                   | db.test:5432 REQUIRE
            postgresql://db.test/shop?sslmode=no-verify&sslrootcert=/ca          | db.test:5432 REQUIRE
            postgresql://db.test/shop?sslaccept=strict&sslcert=/ca               | db.test:5432 VERIFY_FULL /ca
            postgresql+asyncpg://me@db.test/shop?ssl=verify-full                 | db.test:5432 VERIFY_FULL
            postgresql://%2Frun%2Fpg:7/shop?sslmode=require                      | unix:/run/pg/.s.PGSQL.7 DISABLE
            postgresql://ignored/shop?host=/run/pg&port=8                        | unix:/run/pg/.s.PGSQL.8 DISABLE
            jdbc:postgresql://db.test/shop?ssl                                   | db.test:5432 VERIFY_FULL
            jdbc:postgresql://db.test/shop?sslmode=require&sslrootcert=/ca       | db.test:5432 REQUIRE
            jdbc:postgresql://db.test/shop?channelBinding=require&sslrootcert=/a+b | db.test:5432 VERIFY_FULL /a b
            jdbc:postgresql://db.test/?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory | db.test:5432 REQUIRE
            host=db.test password='a b\\' c' port = 7 sslmode=require            | db.test:7 REQUIRE
            host=db.test password=a;b port=7                                     | db.test:7 PREFER
            """)
    void aUrlGivesTheAddressAndTheTls(String url, String expected) throws Exception {
        assertThat(summary(load(url))).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://me:hunter2@a.test,b.test/shop                        | several hosts
            postgres://me:hunter2@a.test:1,b.test:2/shop                    | several hosts
            postgres://me:hunter2/x@db.test/shop                            | %2F
            postgres://me:12/hunter2@db.test/shop                           | %2F
            postgres://me:hunter2                                           | expected a URL
            postgres://me:hunter2@db.test:70000/shop                        | 65535
            postgres://db.test/shop?PASSWORD=hunter2&sslmode=yes            | sslmode must be
            postgres://me:hunter2@db.test/shop?sslmode=verify-ca            | needs sslrootcert
            postgres://me:hunter2@db.test/shop?sslcrl=/crl                  | cannot honour sslcrl
            postgres://me:hunter2@db.test/shop?sslsni=0                     | cannot honour sslsni
            postgres://me:hunter2@db.test/shop?gssencmode=require           | cannot honour gssencmode
            postgres://db.test/shop?sslpassword=hunter2                     | cannot honour sslpassword
            postgres://me:hunter2@db.test/shop?sslcert=/me.crt              | needs sslkey
            postgres://me:hunter2@db.test/shop?service=none                 | no service file
            postgres://me:hunter2@db.test/shop?hostaddr=db                  | hostaddr
            postgres://me:hunter2@db.test/?sslmode=disable&channel_binding=require | needs TLS
            postgres://me:hunter2@%2Frun/shop?channel_binding=require       | needs TLS
            postgres://me:hunter2password=@a.test,b.test/shop               | several hosts
            jdbc:postgresql://db.test/shop?password=hunter2&sslfactory=Mine | cannot honour sslfactory
            jdbc:postgresql://a.test,b.test/shop?password=a@hunter2         | several hosts
            host=a.test,b.test password = hunter2                           | several hosts
            me:hunter2@db.test                                              | takes no user
            """)
    void whatCannotBeHonouredIsRefusedByNameAndWithoutThePassword(String url, String cause) {
        assertThat(problems(url)).contains(cause).doesNotContain("hunter2");
    }

    @Test
    void aServiceAndThenTheVariablesCompleteAUrl() throws Exception {
        Files.writeString(
                home.resolve(".pg_service.conf"), "[other]\nport=1\n[shop]\n# port=2\nhost=db.test\nsslmode=require\n");
        environment.putAll(Map.of("PGHOST", "other.test", "PGPORT", "7", "PGSSLMODE", "disable"));
        assertThat(summary(load("postgres://?service=shop"))).isEqualTo("db.test:7 REQUIRE");

        Path root = Files.createFile(
                Files.createDirectory(home.resolve(".postgresql")).resolve("root.crt"));
        assertThat(summary(load("postgres://?service=shop"))).isEqualTo("db.test:7 REQUIRE " + root);
        assertThat(summary(load("jdbc:postgresql://db.test/shop?user=me"))).isEqualTo("db.test:5432 PREFER");
        assertThat(summary(load("postgres://db.test/shop")))
                .as("a mere address")
                .isEqualTo("db.test:5432 PREFER");
    }

    @Test
    void theVariablesTlsCountsForAUrlWithoutALoginAndTheirCaForAJdbcUrl() throws Exception {
        environment.putAll(Map.of("PGSSLMODE", "verify-full", "PGSSLROOTCERT", "/ca"));
        assertThat(summary(load("postgres://localhost:7/shop"))).isEqualTo("localhost:7 VERIFY_FULL /ca");
        assertThat(summary(load("jdbc:postgresql://db.test/shop?channelBinding=require")))
                .isEqualTo("db.test:5432 VERIFY_FULL /ca");
    }

    @Test
    void ofAUrlAndASettingTheStricterCounts() throws Exception {
        environment.put("PGHUSH_UPSTREAM_TLS_MODE", "verify-full");
        assertThat(summary(load("postgres://db.test/?sslmode=require&sslrootcert=/ca")))
                .isEqualTo("db.test:5432 VERIFY_FULL /ca");
        environment.put("PGHUSH_UPSTREAM_TLS_MODE", "disable");
        assertThat(summary(load("postgres://db.test/?sslmode=require"))).isEqualTo("db.test:5432 REQUIRE");
    }

    @Test
    void clientsOfAUrlThatAsksForTlsCrossNoNetworkInClearUnlessThatIsSaid() throws Exception {
        environment.put("PGHUSH_LISTEN_ADDRESS", "0.0.0.0:6432");
        assertThat(problems("postgres://db.test/?sslmode=require")).contains("in clear", "listen.tls.required = false");
        environment.put("PGHUSH_LISTEN_TLS_REQUIRED", "false");
        assertThat(summary(load("postgres://db.test/?sslmode=require"))).isEqualTo("db.test:5432 REQUIRE");
    }

    @Test
    void theSettingsNeverShowThePassword() throws Exception {
        assertThat(load("postgres://me:hunter2@db.test/shop?password=hunter2").toString())
                .contains("db.test")
                .doesNotContain("hunter2");
    }

    private String problems(String url) {
        return String.join(
                "\n",
                Assertions.assertThrows(ConfigException.class, () -> load(url)).problems());
    }

    private Settings load(String url) throws ConfigException {
        environment.put("HOME", home.toString());
        return new ConfigSource(null, environment, Map.of("upstream.address", url)).load();
    }

    private static String summary(Settings settings) {
        RouteSettings.Upstream upstream = settings.live().routes().get(0).upstream();
        return upstream.address() + " " + upstream.mode() + (upstream.ca() == null ? "" : " " + upstream.ca());
    }
}
