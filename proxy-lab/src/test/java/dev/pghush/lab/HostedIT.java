package dev.pghush.lab;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server with TLS, SCRAM and a CA of its own, used by real clients from a URL that nobody has edited. */
@Tag("clients")
@Tag("any-server")
class HostedIT extends Rig {
    private static final String LAUNCHER =
            ProxyProcess.launcher(Machine.checkout()).toString();
    private static final Path CLIENTS = Machine.checkout().resolve("proxy-lab/src/test/resources/clients");
    private static final String STRICT = "?sslmode=require&channel_binding=require";

    /** Its notice shows the proxy each client that came through it. */
    private static final String WHO =
            "select current_user || ' ' || (select ssl from pg_stat_ssl where pid = pg_backend_pid()) as who from flood(1)";

    private static final String EVERY_CLIENT = """
            set -e
            echo psql "$(psql -XAt "$DATABASE_URL" -c "$WHO")"
            /usr/bin/python3 "$CLIENTS/hosted_django.py"
            node "$CLIENTS/hosted.cjs"
            java -XX:TieredStopAtLevel=1 -cp "$FLYWAY" "$CLIENTS/Migrate.java" "$1" "$HOME" "$2"
            """;

    private final Map<String, String> environment = new HashMap<>();
    private Path ca;

    @BeforeEach
    void setUp() throws Exception {
        ca = scratch.write("ca.crt", CA.certificatePem());
        scratch.write("V1__start.sql", "create table orders (id int); do $$ begin raise notice 'migrating'; end $$;");
        Path driver = Path.of(org.postgresql.Driver.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        environment.putAll(Map.of(
                "HOME",
                scratch.path().toString(),
                "JAVA_OPTS",
                "-XX:TieredStopAtLevel=1",
                "WHO",
                WHO,
                "CLIENTS",
                CLIENTS.toString(),
                "FLYWAY",
                driver + ":" + requireNonNull(System.getenv("PGHUSH_FLYWAY"), "set PGHUSH_FLYWAY") + "/*"));
    }

    @Test
    void everyClientWorksWithAUrlThatRequiresChannelBinding() throws Exception {
        // The provider's CA is a public one, as far as this machine knows.
        environment.putAll(Map.of("DATABASE_URL", url(POSTGRES.port()) + STRICT, "SSL_CERT_FILE", ca.toString()));
        Path report = scratch.path().resolve("report.json");
        String script = "echo \"$@\"; psql -XAtw \"$3\" -c '\\echo logged in'; " + EVERY_CLIENT;
        String out = exec(
                        "--traffic",
                        "--expand",
                        "--report",
                        report.toString(),
                        "--",
                        "sh",
                        "-c",
                        script,
                        "-",
                        "{jdbc-url}",
                        "direct",
                        "{url}")
                .succeed();
        assertThat(out.lines().filter(line -> line.endsWith(" scram true"))).hasSize(10);
        assertThat(out.lines().filter(line -> line.startsWith("pghush:") && line.contains("channel_binding")))
                .singleElement()
                .asString()
                .contains("checks the certificate and the name of localhost:" + POSTGRES.port());
        assertThat(out)
                .contains("flyway migrated 1", "postgresql://scram@127.0.0.1:", "logged in", "11 notices")
                .doesNotContain("secret", "login failed");
        assertThat(Files.readString(report)).contains("migrating").doesNotContain("secret");
    }

    @Test
    void everyClientWorksBehindAPoolerThatTakesOnlyTls() throws Exception {
        int pool = pooler();
        environment.putAll(Map.of(
                "DATABASE_URL", url(pool) + "?sslmode=verify-full&sslrootcert=" + ca,
                "FLYWAY_URL",
                        "jdbc:postgresql://localhost:" + pool
                                + "/postgres?user=scram&password=secret&sslmode=require&prepareThreshold=0"));
        String out = exec("--", "sh", "-c", "set -- \"$FLYWAY_URL\" pooled; " + EVERY_CLIENT)
                .succeed();
        // The pooler's own leg to the server is in clear.
        assertThat(out.lines().filter(line -> line.endsWith(" scram false"))).hasSize(10);
        assertThat(out)
                .contains("flyway migrated 1", "11 notices")
                .doesNotContain("secret", "around the proxy", "Another server");
        assertThat(Sql.value(proxy(pool, "").port(), "select current_user", "user=scram", "password=secret"))
                .as("by its address alone")
                .isEqualTo("scram");
    }

    @Test
    void codeThatInsistsOnChannelBindingIsToldWhatToChange() throws Exception {
        environment.put("DATABASE_URL", url(POSTGRES.port()) + "?sslmode=require");
        Child run = exec("--", "node", "-e", """
                new (require('pg').Client)({ connectionString: process.env.DATABASE_URL, enableChannelBinding: true }).connect()""");
        assertThat(run.exitStatus()).isOne();
        assertThat(run.output()).contains("In node-postgres, leave out enableChannelBinding.");
    }

    @Test
    void aServerThatCannotBeCheckedStopsTheCommandAndTheCureWorks() throws Exception {
        environment.put("DATABASE_URL", url(POSTGRES.port()) + STRICT);
        Child unknown = exec("--", "echo", "it ran");
        assertThat(unknown.exitStatus()).isOne();
        assertThat(unknown.output())
                .contains("channel_binding=require", "PGSSLROOTCERT")
                .doesNotContain("it ran", "secret");

        environment.put("PGSSLROOTCERT", ca.toString());
        assertThat(psql("\"$DATABASE_URL\"").succeed()).contains("scram true");

        Printed otherName = pghush(
                "exec",
                "--upstream",
                url(POSTGRES.port()).replace("localhost", "127.0.0.1") + STRICT + "&sslrootcert=" + ca,
                "--",
                "true");
        assertThat(otherName.status()).isOne();
        assertThat(otherName.err()).contains("not for \"127.0.0.1\"");
    }

    @Test
    void aCertificateThatIsNotCheckedIsToldAndOneThatNodeWouldCheckIsChecked() throws Exception {
        environment.put("DATABASE_URL", url(POSTGRES.port()) + "?sslmode=require");
        assertThat(psql("\"$DATABASE_URL\"").succeed()).contains("does not check the certificate", "scram true");
        environment.put("NODE_EXTRA_CA_CERTS", ca.toString());
        assertThat(psql("\"$DATABASE_URL\"").succeed()).contains("scram true").doesNotContain("does not check");
    }

    @Test
    void noticesByAnyVariableForThisServerCountAndAnotherServerIsReported() throws Exception {
        int other = proxy("").port();
        environment.putAll(Map.of(
                "DATABASE_URL",
                url(POSTGRES.port()),
                "DIRECT_URL",
                url(POSTGRES.port()).replace("localhost", "127.0.0.1") + "?sslmode=require",
                "TEST_DSN",
                "host=localhost user=scram password=secret dbname=postgres port=" + POSTGRES.port(),
                "ANALYTICS_URL",
                url(other)));
        Child run = exec("--budget", "1kB", "--", "sh", "-c", """
                for url in "$DIRECT_URL" "$TEST_DSN" "$ANALYTICS_URL"; do psql -Xq "$url" -c 'select flood(100)' >/dev/null 2>&1 || exit 9; done""");
        assertThat(run.exitStatus()).isOne();
        assertThat(run.output())
                .contains("200 notices", "over the budget", "localhost:" + other + ", is named in ANALYTICS_URL");
    }

    @Test
    void aServiceAndAPasswordFileLeadThroughTheProxy() throws Exception {
        scratch.write(".pg_service.conf", """
                [shop]
                host=localhost
                hostaddr=127.0.0.1
                port=%d
                user=scram
                dbname=postgres
                sslmode=verify-full
                sslrootcert=%s
                channel_binding=require
                """.formatted(POSTGRES.port(), ca));
        Files.setPosixFilePermissions(
                scratch.write(".pgpass", "localhost:" + POSTGRES.port() + ":*:scram:secret\n"),
                PosixFilePermissions.fromString("rw-------"));
        environment.put("PGSERVICE", "shop");
        String out = exec(
                        "--",
                        "sh",
                        "-c",
                        "psql -XAtw -c \"$WHO\" -c 'select flood(3)'; ls -ld ${PGPASSFILE%/*}; echo \"file $PGPASSFILE\"")
                .succeed();
        assertThat(out).contains("scram true", "4 notices", "drwx------");
        assertThat(Path.of(out.replaceFirst("(?s).*\nfile (\\S+).*", "$1")).getParent())
                .doesNotExist();
    }

    @Test
    void aProgramThatReadsOnlyLibpqsVariablesCanVerifyTheProxy() throws Exception {
        environment.putAll(Map.of(
                "PGHOST", "localhost",
                "PGPORT", String.valueOf(POSTGRES.port()),
                "PGUSER", "scram",
                "PGPASSWORD", "secret",
                "PGSSLROOTCERT", "system",
                "PGCHANNELBINDING", "require",
                "SSL_CERT_FILE", ca.toString()));
        assertThat(psql("postgres -c 'select flood(3)'").succeed()).contains("scram true", "4 notices");
    }

    /** Only root can be somebody else. OtherUsersTest and SocketOwnerTest hold the refusal for any user. */
    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void aClientCertificateAndASocketAreNotLentToAnotherUser(String transport) throws Exception {
        Certificates.Pair identity = Certificates.issue("certified", CA);
        Path certificate = scratch.write("me.crt", identity.certificatePem());
        // As pgjdbc keeps it.
        Path key = Files.write(scratch.path().resolve("me.pk8"), identity.key().getEncoded());
        environment.putAll(Map.of(
                "PGHUSH_NETWORK_TRANSPORT",
                transport,
                "DATABASE_URL",
                transport.equals("epoll")
                        ? "postgresql://certified@localhost:%d/postgres?sslmode=require&sslcert=%s&sslkey=%s"
                                .formatted(POSTGRES.port(), certificate, key)
                        : "postgresql://certified@/postgres?host=%s&port=%d"
                                .formatted(POSTGRES.socketDirectory(), POSTGRES.port())));
        String psql = "psql -XAt \"$DATABASE_URL\" -c \"select 'in as ' || current_user\"";
        if (!Machine.root()) {
            assertThat(exec("--", "sh", "-c", psql).succeed()).contains("in as certified");
            return;
        }
        String stranger = String.join(" ", Machine.unprivileged()) + " " + psql;
        String out = exec("--", "sh", "-c", psql + " && ! " + stranger).succeed();
        assertThat(out).containsOnlyOnce("in as certified").contains("not known to run as that user");

        environment.put("PGHUSH_AUTH_PASSWORDLESS_CLIENTS", "127.0.0.1/32");
        assertThat(exec("--", "sh", "-c", stranger).succeed()).contains("in as certified");
    }

    @Test
    void runPrintsTheUrlForClientsAndStopsIfItCannotCheckTheServer() throws Exception {
        environment.put("PGHUSH_UPSTREAM_ADDRESS", url(POSTGRES.port()) + STRICT);
        List<String> run = List.of(LAUNCHER, "run", "--listen", "0", "--admin", "0");
        Child stopped = own(new Child(run, environment));
        assertThat(stopped.exitStatus()).isOne();
        assertThat(stopped.output()).contains("PGSSLROOTCERT").doesNotContain("secret");

        environment.put("PGSSLROOTCERT", ca.toString());
        Child proxy = own(new Child(run, environment));
        String printed = proxy.awaitOutput("own password to (\\S+)\n").group(1);
        assertThat(new Child(List.of("psql", "-XAt", printed, "-c", WHO), Map.of("PGPASSWORD", "secret")).succeed())
                .contains("scram true");
        assertThat(proxy.output())
                .contains("checks the certificate and the name")
                .doesNotContain("secret");
    }

    @Test
    void aMistakeOnTheCommandLineDoesNotShowThePassword() {
        assertThat(pghush("run", url(1)).err()).contains("Unmatched").doesNotContain("secret");
        assertThat(pghush("exec", "--upstream", url(1).replace("localhost", "localhost:2,localhost"), "true")
                        .err())
                .contains("several hosts")
                .doesNotContain("secret");
        assertThat(pghush("exec", "--upstream", url(1).replace("secret", "a/secret"), "true")
                        .err())
                .contains("write / as %2F")
                .doesNotContain("secret");
    }

    private int pooler() throws IOException {
        SERVER.install(scratch, "pool");
        return own(Peer.pgbouncer(POSTGRES.port(), """
                pool_mode = transaction
                auth_type = scram-sha-256
                auth_file = %s
                client_tls_sslmode = require
                client_tls_cert_file = %s/pool.crt
                client_tls_key_file = %2$s/pool.key
                """.formatted(
                                scratch.write("users", "\"scram\" \"secret\"\n"), scratch.path())))
                .port();
    }

    private static String url(int port) {
        return "postgresql://scram:secret@localhost:" + port + "/postgres";
    }

    private Child psql(String arguments) throws IOException {
        return exec("--", "sh", "-c", "psql -XAtw " + arguments + " -c \"$WHO\"");
    }

    private Child exec(String... arguments) throws IOException {
        return own(new Child(
                Stream.concat(Stream.of(LAUNCHER, "exec"), Stream.of(arguments)).toList(), environment));
    }
}
