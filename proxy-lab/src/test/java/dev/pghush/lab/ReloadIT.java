package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.StartupSettings;
import dev.pghush.server.report.InForce;
import dev.pghush.server.report.Offenders;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a reload applies, and what is shown of it. */
@Tag("any-server")
class ReloadIT extends Rig {
    @Test
    void anEditedUpstreamTakesTheNewSessions() throws Exception {
        Hush proxy = proxy(Machine.freePort(), "");
        assertThat(error(connect(proxy.port()).send(Wire.startup(0)).answer())).startsWith("57P03");
        assertThat(inForce(proxy).routes().get(0).upstreamFailure()).contains("refused");

        proxy.reconfigure("upstream.address = " + POSTGRES.port());
        assertThat(Sql.value(proxy.port(), "select 1")).isEqualTo("1");
        assertThat(inForce(proxy).routes())
                .extracting(InForce.Route::upstream, InForce.Route::upstreamFailure)
                .containsExactly(tuple("127.0.0.1:" + POSTGRES.port(), ""));
    }

    @Test
    void accessLimitsTlsAndTheTokenApplyAtOnce() throws Exception {
        Hush proxy = proxy("");
        Wire open = login(proxy.port());
        proxy.reconfigure("auth.passwordless-clients = []");
        assertThat(error(connect(proxy.port()).send(Wire.startup(0)).answer())).startsWith("28000");
        proxy.reconfigure("limits.connections = 1");
        assertThat(error(connect(proxy.port()).send(Wire.startup(0)).answer())).startsWith("53300");
        proxy.reconfigure(listenerTls(SERVER) + "upstream.tls.mode = require");
        assertThat(Sql.value(
                        proxy.port(), "select ssl from pg_stat_ssl where pid = pg_backend_pid()", "sslmode=require"))
                .isEqualTo("t");

        String token = scratch.write("token", "secret").toString();
        proxy.reconfigure("admin.token-file = token");
        assertThat(pghush("sessions", "--admin", proxy.admin().address()).err())
                .contains("wants its admin token", "--token-file");
        assertThat(pghush("sessions", "--admin", proxy.admin().address(), "--token-file", token)
                        .out())
                .contains(String.valueOf(pid(open)));
    }

    @Test
    void whatNeedsARestartIsPendingUntilItIsTakenBack() throws Exception {
        Hush proxy = proxy("");
        proxy.reconfigure("attribution.enabled = false, network.threads = 3");
        assertThat(inForce(proxy).pending())
                .containsExactly(
                        new StartupSettings.Pending("attribution.enabled", "true", "false"),
                        new StartupSettings.Pending("network.threads", "2", "3"));
        assertThat(proxy.admin().get("/api/offenders", Offenders.class).attribution())
                .isTrue();
        proxy.reconfigure("");
        assertThat(inForce(proxy).pending()).isEmpty();
    }

    @Test
    void aRenewedCertificateThatDoesNotLoadIsAFailedReloadAndHoldsNoRuleUp() throws Exception {
        String tls = "listen.tls { certificate = own.crt, key = own.key }\n";
        Path key = scratch.write("own.key", SERVER.keyPem());
        scratch.write("own.crt", SERVER.certificatePem());
        Hush proxy = proxy(tls);
        Files.writeString(key, CA.keyPem());
        await().until(() -> proxy.admin().metric("pghush_config_reloads_total", "failure") == 1);
        assertThat(proxy.admin().metric("pghush_config_last_reload_successful")).isZero();
        assertThat(inForce(proxy).reloadProblems()).singleElement().asString().contains("listen.tls", "own.key");

        proxy.reconfigure(tls + "rules = [{ name = all, action = drop, summary = false }]");
        assertThat(notices(connect(proxy.port())
                        .secure()
                        .send(Wire.startup(0))
                        .ready()
                        .query("select flood(2)")))
                .isEmpty();
        assertThat(proxy.admin().metric("pghush_config_last_reload_successful")).isZero();
        Files.writeString(key, SERVER.keyPem());
        await().until(() -> proxy.admin().metric("pghush_config_last_reload_successful") == 1);
    }

    @Test
    void aFileThatNamesATokenWhichComesLaterAppliesOnceItIsThere() throws Exception {
        Hush proxy = proxy("");
        proxy.reconfigure("admin.token-file = token");
        assertThat(inForce(proxy).reloadProblems()).singleElement().asString().contains("does not exist");
        scratch.write("token", "secret");
        await().until(() -> proxy.admin().metric("pghush_config_last_reload_successful") == 1);
        assertThatThrownBy(() -> proxy.admin().get("/api/sessions")).hasMessageContaining("401");
    }
}
