package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AuthenticationIT extends Rig {
    private static final String NOBODY = "auth.passwordless-clients = []\n";

    @ParameterizedTest
    @ValueSource(strings = {"scram", "md5", "cleartext"})
    void everyPasswordMethodPassesThrough(String user) throws Exception {
        Hush proxy = proxy(NOBODY);
        assertThat(Sql.value(proxy.port(), "select current_user", "user=" + user, "password=secret"))
                .isEqualTo(user);
        assertThatThrownBy(() -> Sql.connect(proxy.port(), "user=" + user, "password=hunter2"))
                .hasMessageContaining("password authentication failed");
        assertThat(log()).doesNotContain("hunter2", "secret");
    }

    /** dblink brings the server's own libpq, so this needs nothing installed. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            none,  disable, sslmode=disable,                         works
            same,  disable, sslmode=require,                         works
            same,  disable, sslmode=require channel_binding=require, channel binding
            none,  require, sslmode=disable,                         works
            same,  require, sslmode=require channel_binding=require, works
            other, require, sslmode=require,                         channel binding check failed
            other, require, sslmode=prefer,                          requires TLS
            other, require, sslmode=require channel_binding=disable, works
            """)
    void scramBehavesAsTheManualsTableSays(String certificate, String upstream, String client, String expected)
            throws Exception {
        String listener = certificate.equals("none")
                ? ""
                : listenerTls(certificate.equals("same") ? SERVER : Certificates.issue("localhost", CA));
        String link =
                POSTGRES.link(proxy(listener + "upstream.tls.mode = " + upstream)
                                .port()) + " user=scram password=secret " + client;
        List<Frame> answer = login(POSTGRES.port())
                .query("select * from dblink('" + link + "', 'select ''works''') as t(result text)");
        assertThat(error(answer).equals("no error") ? value(answer) : answer.toString())
                .contains(expected);
        assertThat(log().contains("Give listen.tls the server's own certificate"))
                .isEqualTo(certificate.equals("other") && !expected.equals("works"));
    }

    @Test
    void pgjdbcGetsAdviceThatWorksForIt() throws Exception {
        int port = proxy(listenerTls(Certificates.issue("localhost", CA)) + "upstream.tls.mode = require")
                .port();
        assertThatThrownBy(() -> Sql.connect(port, "user=scram", "password=secret", "sslmode=require"))
                .hasMessageContaining("channel binding");
        String advice = log().replaceFirst("(?s).* (\\S+) for pgjdbc.*", "$1");
        assertThat(Sql.value(port, "select current_user", "user=scram", "password=secret", "sslmode=require", advice))
                .isEqualTo("scram");
    }

    /** So a URL that a script builds from exec's PGHOST and PGPORT needs no options. */
    @Test
    void pgjdbcGoesOnInClearWhereTheListenerAllowsIt() throws Exception {
        int port = proxy(listenerTls(Certificates.issue("localhost", CA))
                        + "listen.tls.required = false, upstream.tls.mode = require")
                .port();
        assertThat(Sql.value(port, "select current_user", "user=scram", "password=secret", "sslmode=prefer"))
                .isEqualTo("scram");
    }

    @Test
    void aServerOnLoopbackThatTakesOnlyTlsGetsItUnlessTheModeForbids() throws Exception {
        String encrypted = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";
        int port = proxy("").port();
        assertThat(Sql.value(port, encrypted, "user=tls_only", "password=secret"))
                .isEqualTo("t");
        assertThat(Sql.value(port, encrypted)).isEqualTo("f");
        int clear = proxy("upstream.tls.mode = disable").port();
        assertThatThrownBy(() -> Sql.connect(clear, "user=tls_only")).hasMessageContaining("no encryption");
        assertThatThrownBy(() -> Sql.connect(proxy(clear, "").port(), "user=tls_only"))
                .as("a server without TLS is heard")
                .hasMessageContaining("no encryption");
    }

    @ParameterizedTest
    @ValueSource(strings = {NOBODY, "auth.passwordless-clients = \"10.0.0.0/8\"", "listen.address = \"0.0.0.0:0\""})
    void aStrangerIsNotLetInOnTrustAndNoneOfItsSqlRuns(String settings) throws Exception {
        Hush proxy = proxy(settings);
        List<Frame> answer = connect(proxy.port())
                .send(Wire.startup(0, "application_name", "stranger")
                        + Frame.query("create table intruder ()").wire())
                .answer();
        assertThat(answer).hasSize(1);
        assertThat(error(answer)).contains("28000", "auth.passwordless-clients");
        await().until(() -> POSTGRES.sql("select count(*) from pg_stat_activity where application_name = 'stranger'")
                .equals("0"));
        assertThat(POSTGRES.sql("select to_regclass('intruder') is null")).isEqualTo("t");
    }

    @Test
    void aNameBecomesALabelOnlyAfterAuthenticationAndWithinTheLimit() throws Exception {
        FakeServer server = own(new FakeServer(client -> {
            boolean known = !client.packet().contains("impostor");
            client.send(
                            known
                                    ? Frame.AUTHENTICATED.wire()
                                            + Frame.notice("hello").wire()
                                            + Frame.READY.wire()
                                    : Frame.notice("no").wire())
                    .close();
        }));
        Hush proxy = proxy(server.port(), "limits.label-sets = 2");
        for (String user : List.of("impostor", "a", "b", "c", "a")) {
            connect(proxy.port()).send(Wire.startup(0, "user", user)).answer();
        }
        assertThat(proxy.admin().get("/metrics")).doesNotContain("impostor", "user=\"c\"");
        assertThat(proxy.admin().metric("pghush_notices_received_total", "user=\"a\""))
                .isEqualTo(2);
        assertThat(proxy.admin().metric("pghush_notices_received_total", "user=\"_other\""))
                .isEqualTo(2);
    }
}
