package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.server.config.TlsDemand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientEnvironmentTest {
    private static final Address.Tcp PROXY = new Address.Tcp("127.0.0.1", 7);

    @TempDir
    Path home;

    private final Map<String, String> environment = new HashMap<>(Map.of("DATABASE_URL", "postgres://me@db.test/shop"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://me:p%2F@ss?@DB.test.:5432/shop?application_name=a@b | postgres://me:p%2F@ss?@127.0.0.1:7/shop?application_name=a@b&sslmode=disable
            postgresql:///shop?host=db.test&user=me&port=5432              | postgresql://127.0.0.1:7/shop?user=me&sslmode=disable
            postgres://db.test/a?sslmode=require&channel_binding=require   | postgres://127.0.0.1:7/a?sslmode=disable&channel_binding=disable
            postgresql+asyncpg://me@db.test/shop                           | postgresql+asyncpg://me@127.0.0.1:7/shop
            postgresql+asyncpg://me@db.test/shop?ssl=require               | postgresql+asyncpg://me@127.0.0.1:7/shop?ssl=disable
            ecto://me@db.test/shop?ssl=true                                | ecto://me@127.0.0.1:7/shop?ssl=false
            r2dbc:pool:postgresql://db.test/shop?sslMode=require           | r2dbc:pool:postgresql://127.0.0.1:7/shop?sslMode=disable
            jdbc:postgresql://db.test/shop?user=me&ssl=true                | jdbc:postgresql://127.0.0.1:7/shop?user=me&sslmode=disable&channelBinding=disable
            host=db.test password='a b' dbname=shop                        | password='a b' dbname=shop host=127.0.0.1 port=7 sslmode=disable
            pgsql:host=db.test;dbname=shop                                 | pgsql:dbname=shop;host=127.0.0.1;port=7;sslmode=disable
            Host=db.test:5432;Password="a;b";SSL Mode=Require              | Password="a;b";host=127.0.0.1;port=7;sslmode=disable;Channel Binding=disable
            -Da=postgres://db.test/a -Db="postgres://db.test/ab" -Xmx1g    | -Da=postgres://127.0.0.1:7/a?sslmode=disable -Db="postgres://127.0.0.1:7/ab?sslmode=disable" -Xmx1g
            mysql://me@other.test/shop                                     | mysql://me@other.test/shop
            """)
    void anyVariableThatNamesTheServerIsRewrittenInItsOwnDialect(String before, String after) throws IOException {
        environment.put("OTHER", before);
        assertThat(lead(null).warnings()).isEmpty();
        assertThat(environment)
                .containsEntry("OTHER", after)
                .containsEntry("PGHOST", "127.0.0.1")
                .containsEntry("PGPORT", "7");
    }

    @Test
    void aCaInAVariableAddsNoOptionToTheUrl() throws IOException {
        environment.put("DATABASE_URL", "postgres://me@db.test/shop?sslmode=require");
        environment.put("PGSSLROOTCERT", "provider.pem");
        lead(null);
        assertThat(environment).containsEntry("DATABASE_URL", "postgres://me@127.0.0.1:7/shop?sslmode=disable");
        assertThat(environment.get("PGSSLROOTCERT")).endsWith("roots.crt");
    }

    @Test
    void aHostAndItsPortInTwoVariablesAreRewrittenTogether() throws IOException {
        environment.putAll(Map.of("DB_HOST", "db.test", "DB_PORT", "5432", "DB_SSLMODE", "verify-full"));
        environment.putAll(Map.of("REDIS_HOST", "db.test", "REDIS_PORT", "6379", "POSTGRES_HOST", "db.test"));
        ClientEnvironment clients = lead(null);
        assertThat(clients.demand().mode()).isEqualTo(TlsMode.VERIFY_FULL);
        assertThat(clients.warnings()).singleElement().asString().contains("POSTGRES_HOST goes around");
        assertThat(environment)
                .containsAllEntriesOf(Map.of(
                        "DB_HOST",
                        "127.0.0.1",
                        "DB_PORT",
                        "7",
                        "DB_SSLMODE",
                        "disable",
                        "REDIS_HOST",
                        "db.test",
                        "POSTGRES_HOST",
                        "db.test"));
    }

    @Test
    void noOtherWayToNameALocalServerOrItsNeighbourGoesUnsaid() throws IOException {
        environment.putAll(Map.of(
                "DATABASE_URL", "postgres://me@localhost:9/shop",
                "POSTGRES_SERVER", "localhost",
                "POSTGRES_PORT", "9",
                "SECRET", "{\"port\": 9, \"host\": \"localhost\"}",
                "DB_HOST", "localhost",
                "DB_PORT", "10"));
        assertThat(lead(null).warnings())
                .satisfiesExactly(
                        warning -> assertThat(warning).startsWith("Another server is named in DB_HOST"),
                        warning -> assertThat(warning).startsWith("SECRET seems to name the server"));
        assertThat(environment).containsEntry("POSTGRES_SERVER", "127.0.0.1").containsEntry("POSTGRES_PORT", "7");
    }

    @Test
    void theProxyTakesOnTheStrictestDemandAndLeavesOneThatItCannotMeet() throws IOException {
        String otherCa = "postgres://me:hunter2@db.test:5432/shop?sslmode=verify-ca&sslrootcert=/b";
        environment.putAll(
                Map.of("A_URL", "postgres://db.test/shop?sslmode=verify-full&sslrootcert=/a", "B_URL", otherCa));
        ClientEnvironment clients = lead(null);
        assertThat(clients.demand()).isEqualTo(new TlsDemand(TlsMode.VERIFY_FULL, Path.of("/a"), false, null, false));
        assertThat(clients.warnings())
                .singleElement()
                .asString()
                .contains("B_URL", "another CA")
                .doesNotContain("hunter2");
        assertThat(environment).containsEntry("B_URL", otherCa);
    }

    @Test
    void anotherServerIsReportedAndKeepsItsPortAndItsSecurity() throws IOException {
        environment.putAll(Map.of(
                "OTHER",
                "postgres://me:hunter2@other.test/shop",
                "PGCHANNELBINDING",
                "require",
                "PGSSLMODE",
                "verify-full"));
        assertThat(String.join("\n", lead(null).warnings()))
                .contains("other.test:5432", "OTHER", "PGCHANNELBINDING is switched off for the whole command")
                .doesNotContain("hunter2");
        assertThat(environment)
                .containsEntry("OTHER", "postgres://me:hunter2@other.test:5432/shop?channel_binding=require")
                .containsEntry("PGSSLMODE", "verify-full");
    }

    @Test
    void libpqsVariablesForAnotherServerStayAndDoNotKeepTheUrlFromTheProxy() throws IOException {
        environment.putAll(Map.of("PGHOST", "other.test", "PGCHANNELBINDING", "require", "PGSSLNEGOTIATION", "direct"));
        assertThat(lead(null).warnings()).singleElement().asString().contains("other.test");
        assertThat(environment).containsEntry("PGHOST", "other.test").containsEntry("PGCHANNELBINDING", "require");
        assertThat(environment.get("DATABASE_URL"))
                .contains("127.0.0.1:7", "channel_binding=disable", "sslnegotiation=postgres");
    }

    @Test
    void besideAMereAddressTheUrlLeadsToTheProxyWhateverItNames() throws IOException {
        environment.putAll(Map.of("DATABASE_URL", "postgresql://[::1]:5432,db2/shop", "PGHOSTADDR", "192.0.2.5"));
        assertThat(lead("db.test:6000").warnings()).isEmpty();
        assertThat(environment)
                .containsEntry("DATABASE_URL", "postgresql://127.0.0.1:7/shop?sslmode=disable")
                .containsEntry("PGHOSTADDR", "127.0.0.1");
    }

    @Test
    void whatCannotBeRewrittenIsToldWithoutItsValue() throws IOException {
        Map<String, String> odd = Map.of(
                "SLASH", "postgresql://me:hunter2/cd@db.test/shop",
                "TWO", "postgresql://me:hunter2@db.test:1,other.test:2/shop",
                "JSON", "{\"host\": \"db.test\", \"password\": \"hunter2\"}");
        environment.putAll(odd);
        assertThat(String.join("\n", lead(null).warnings()))
                .contains(odd.keySet())
                .contains("several hosts")
                .doesNotContain("hunter2");
        assertThat(environment).containsAllEntriesOf(odd);
    }

    @Test
    void aPasswordForAnotherServerOnLoopbackIsNotSentToThisOne() throws IOException {
        Files.writeString(
                home.resolve(".pgpass"), "127.0.0.1:*:*:me:local\ndb.test:5432:shop:you:a\\:b\ndb.test:1:*:*:no\n");
        PassFile file = new PassFile(PROXY);
        file.addFor(lead(null).led().get(0), environment);
        assertThat(new String(file.content(environment, true).orElseThrow(), UTF_8))
                .startsWith("127.0.0.1:7:shop:you:a\\:b\n127.0.0.1:7:*:*:\n127.0.0.1:*:*:me:local\n");
    }

    private ClientEnvironment lead(@Nullable String upstream) throws IOException {
        environment.put("HOME", home.toString());
        ClientEnvironment clients = new ClientEnvironment(Target.find(upstream, environment), environment, false);
        try (PrivateFolder folder = new PrivateFolder()) {
            Path certificate =
                    folder.write("proxy.crt", ThrowawayCertificate.make().certificatePem());
            clients.leadTo(
                    new ClientEnvironment.Hop(PROXY, new TrustFiles(folder, certificate, environment), folder),
                    environment);
        }
        return clients;
    }
}
