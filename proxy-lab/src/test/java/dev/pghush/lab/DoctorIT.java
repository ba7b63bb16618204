package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.wire.Wire;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DoctorIT extends Rig {
    @Test
    void reportsEachFindingWithItsCure() throws Exception {
        POSTGRES.sql("alter role visitor in database template1 set log_min_messages = notice");
        Hush proxy = proxy(listenerTls(Certificates.issue("localhost", CA)) + "upstream.tls.mode = require");
        Printed doctor = pghush(
                "doctor",
                "--config",
                proxy.file().toString(),
                "--listen",
                String.valueOf(proxy.port()),
                "--url",
                url("postgres"));
        assertThat(doctor.status()).isZero();
        assertThat(doctor.out())
                .containsPattern("OK +the server at .* a round trip takes [0-9.]+ ms")
                .containsPattern("OK +the proxy at .* takes [0-9.]+ ms")
                .containsPattern("WARN +pg_hba.conf line 9 trusts the proxy's address .*\n +cure: ")
                .containsPattern("WARN +pg_hba.conf line 4 asks the proxy's address .* user certified .* certificate")
                .containsPattern("WARN +the proxy and the server have different certificates.*\n +cure: ")
                .containsPattern("WARN +the server's certificate expires on")
                .containsPattern("WARN +log_min_messages is notice for role visitor in database template1")
                .contains(
                        "client_min_messages is notice",
                        "dblink is in use",
                        "flood(integer) raises a notice inside a loop, at line 4",
                        "the trigger at_once on chatty can raise a notice for each row, through report_row()",
                        "update_process_title")
                .doesNotContain("SKIPPED");
    }

    @Test
    void saysWhatItMayNotReadAndWhatItCannotReach() {
        String nowhere = String.valueOf(Machine.freePort());
        assertThat(pghush("doctor", "--listen", nowhere, "--url", url("visitor"))
                        .out())
                .containsPattern("SKIPPED +skipped pg_hba.conf: .*permission denied")
                .contains("cannot use the proxy", "inside a loop");
        Printed down = pghush(
                "doctor",
                "--listen",
                nowhere,
                "--url",
                "jdbc:postgresql://127.0.0.1:" + nowhere + "/x?password=hunter2");
        assertThat(down.status()).isOne();
        assertThat(down.out()).contains("cannot use the server").doesNotContain("hunter2");
    }

    @Test
    @Tag("clients")
    void leavesATransactionPoolAsItFoundIt() throws Exception {
        int pool = own(Peer.pgbouncer(POSTGRES.port(), "pool_mode = transaction\ndefault_pool_size = 1"))
                .port();
        String state = """
                select concat_ws(' ', pg_backend_pid(), (select count(*) from pg_prepared_statements),
                  (select string_agg(name || '=' || setting, ' ' order by name) from pg_settings))""";
        Wire application = login(pool);
        String before = value(application.query(state));
        Printed doctor = pghush(
                "doctor",
                "--listen",
                String.valueOf(proxy(pool, "").port()),
                "--url",
                "jdbc:postgresql://127.0.0.1:" + pool + "/postgres?user=postgres&prepareThreshold=1");
        assertThat(doctor.out())
                .contains("a round trip through it", "inside a loop")
                .doesNotContain("SKIPPED");
        assertThat(value(application.query(state))).isEqualTo(before);
        assertThat(error(application.query("begin; create temp table written (n int); rollback")))
                .isEqualTo("no error");
    }

    @Test
    @Tag("system")
    void putsTheUsersOwnCodeAheadOfExtensionsAndSeesPeerLines() throws Exception {
        Postgres postgres = own(new Postgres());
        postgres.secure(SERVER, CA, "local all billing peer\n");
        postgres.sql("""
                create extension postgis; create extension plpython3u;
                create schema partman; create extension pg_partman schema partman;
                create schema audit;
                create function audit."Say"(t text) returns void language plpgsql as $$ begin raise notice '%', t; end $$;
                create function note(t text) returns void language sql return audit."Say"(t);
                create function stamp() returns trigger language plpgsql as $$ begin perform note('x'); return new; end $$;
                create table orders (id int) partition by range (id);
                create table orders_1 partition of orders default;
                create trigger stamped after insert on orders for each row execute function stamp();
                create trigger once after insert on orders for each statement execute function stamp();
                alter table chatty disable trigger at_once;
                create procedure nightly() language plpgsql as $$ begin
                  perform note('start');
                  for i in 1..9 loop perform note('row'); end loop;
                end $$;
                create function score() returns void language plpython3u as $$
                for i in range(9):
                    plpy.notice(i)
                $$""");
        Path file = scratch.write("unix.conf", "pghush.upstream.address = \"unix:" + postgres.socketDirectory() + "\"");
        String out = pghush(
                        "doctor",
                        "--config",
                        file.toString(),
                        "--listen",
                        String.valueOf(Machine.freePort()),
                        "--url",
                        "jdbc:postgresql://127.0.0.1:" + postgres.port() + "/postgres?user=postgres")
                .out();
        assertThat(out)
                .containsPattern("WARN +pg_hba.conf line 1 uses peer for .* user billing")
                .containsSubsequence(
                        "the trigger stamped on orders can raise a notice for each row, through stamp()",
                        "nightly() calls note, which can raise a notice, inside a loop, at line 3\n",
                        "score() raises a notice inside a loop, at line 3",
                        "NOTE    the extension pg_partman has",
                        "NOTE    the extension postgis has",
                        "pghush analyze")
                .doesNotContain("orders_1", "trigger once", "trigger at_once", "partman.");
        assertThat(out.lines().filter(line -> line.matches("WARN.*raises? a notice.*")))
                .as("those three, and flood, say and at_commit of the fixture")
                .hasSize(6);
    }

    @Test
    void sendsNoPasswordToAServerThatTheProxyWouldRefuse() throws Exception {
        // This one has no TLS, and behind it the server asks for the password in clear.
        Hush plain = proxy("");
        Path file =
                scratch.write("strict.conf", """
                pghush.upstream { address = "localhost:%d", tls { mode = verify-full, ca = "%s" } }
                """.formatted(plain.port(), scratch.write("ca.crt", CA.certificatePem())));
        String url = "postgresql://cleartext:secret@localhost:" + plain.port() + "/postgres";
        String listen = "--listen=" + Machine.freePort();
        for (Printed doctor : List.of(
                pghush("doctor", "--config", file.toString(), listen),
                pghush("doctor", "--config", file.toString(), listen, "--url", url),
                pghush("doctor", "--upstream", url + "?sslmode=require"))) {
            assertThat(doctor.status()).isOne();
            assertThat(doctor.out())
                    .contains("it has no TLS", "no password was sent")
                    .doesNotContain("OK", "secret");
        }
        assertThat(plain.admin().metric("pghush_downstream_received_bytes_total"))
                .isZero();
    }

    @Test
    void takesAUrlWithChannelBindingAClientCertificateOrASocket() throws Exception {
        Path ca = scratch.write("ca.crt", CA.certificatePem());
        String server = "localhost:" + POSTGRES.port() + "/postgres?sslrootcert=" + ca;
        assertThat(pghush("doctor", "--upstream", "postgres://scram:secret@" + server + "&channel_binding=require")
                        .out())
                .contains("checks the certificate and the name", "the server's certificate expires", "inside a loop")
                .doesNotContain("secret");
        assertThat(pghush(
                                "doctor",
                                "--upstream",
                                "postgres://scram:secret@" + server.replace("localhost", "127.0.0.1")
                                        + "&sslmode=verify-full")
                        .out())
                .contains("FAIL", "not for \"127.0.0.1\"");
        Certificates.issue("certified", CA).install(scratch, "me");
        assertThat(pghush(
                                "doctor",
                                "--upstream",
                                "postgres://certified@%s&sslcert=%s/me.crt&sslkey=%2$s/me.key"
                                        .formatted(server, scratch.path()))
                        .out())
                .contains("inside a loop");
        assertThat(pghush(
                                "doctor",
                                "--upstream",
                                "postgres://postgres@:%d?host=%s"
                                        .formatted(POSTGRES.port(), POSTGRES.socketDirectory()))
                        .out())
                .contains("the server at unix:", "inside a loop");
    }

    @Test
    void namesTheDatabaseThatItExaminesAndHidesAPasswordThatTheServerQuotes() {
        String server = "127.0.0.1:" + POSTGRES.port();
        assertThat(pghush("doctor", "--upstream", "postgres://postgres@" + server + "/shop&password=hunter2")
                        .out())
                .contains("FAIL")
                .doesNotContain("hunter2");
        assertThat(pghush("doctor", "--upstream", "postgres://postgres@" + server + "/template1")
                        .out())
                .contains("the checks are of the database \"template1\"");
    }

    private static String url(String user) {
        return "jdbc:postgresql://127.0.0.1:" + POSTGRES.port() + "/postgres?user=" + user;
    }
}
