package dev.pghush.server.exec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.transport.Address;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientEnvironmentTest {
    private static final Address.Tcp PROXY = new Address.Tcp("127.0.0.1", 7);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            postgres://me:p%2F@ss?@db:5432/shop?application_name=a@b | postgres://me:p%2F@ss?@127.0.0.1:7/shop?application_name=a@b
            postgresql://[::1]:5432,db2/shop                         | postgresql://127.0.0.1:7/shop
            postgresql:///shop?host=/run/postgresql&user=me&port=1   | postgresql://127.0.0.1:7/shop?user=me
            postgresql://db?user=me@example.org                      | postgresql://127.0.0.1:7?user=me@example.org
            postgresql+asyncpg://me@db/shop                          | postgresql+asyncpg://me@127.0.0.1:7/shop
            jdbc:postgresql://db/shop?user=me                        | jdbc:postgresql://127.0.0.1:7/shop?user=me
            host=db dbname=shop                                      | host=db dbname=shop host=127.0.0.1 hostaddr=127.0.0.1 port=7
            """)
    void onlyTheAddressInAUrlChanges(String before, String after) {
        Map<String, String> environment = new HashMap<>(Map.of("DATABASE_URL", before, "PGHOSTADDR", "10.0.0.5"));
        assertThat(ClientEnvironment.leadTo(PROXY, false, environment)).isEmpty();
        assertThat(environment)
                .isEqualTo(
                        Map.of("DATABASE_URL", after, "PGHOST", "127.0.0.1", "PGHOSTADDR", "127.0.0.1", "PGPORT", "7"));
    }

    @Test
    void aPasswordWithABareSlashIsLeftAlone() {
        Map<String, String> environment = new HashMap<>(Map.of("DATABASE_URL", "postgresql://me:ab/cd@db/shop"));
        assertThat(ClientEnvironment.leadTo(PROXY, false, environment))
                .singleElement()
                .asString()
                .contains("left as it is");
        assertThat(environment).containsEntry("DATABASE_URL", "postgresql://me:ab/cd@db/shop");
    }

    @Test
    void whatWouldMissTheProxyIsToldWithoutItsValue() {
        Map<String, String> environment = new HashMap<>(
                Map.of("DATABASE_URL", "mysql://me:hunter2@db/shop", "PGSERVICE", "ci", "PGSSLMODE", "require"));
        assertThat(String.join("\n", ClientEnvironment.leadTo(PROXY, false, environment)))
                .contains("DATABASE_URL is not", "PGSERVICE is set", "require TLS")
                .doesNotContain("hunter2");
        assertThat(environment).containsEntry("DATABASE_URL", "mysql://me:hunter2@db/shop");
    }
}
