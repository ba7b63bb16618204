package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LimitsIT extends Rig {
    @Test
    void pastTheConnectionLimitAClientIsRefusedButACancelPasses() throws Exception {
        Hush proxy = proxy("limits.connections = 1");
        Wire only = login(proxy.port()).send(Frame.query(SLEEP));
        awaitSleepers(1);
        assertThat(error(connect(proxy.port()).send(Wire.startup(0)).answer())).startsWith("53300");
        connect(proxy.port()).send(only.cancelRequest());
        assertThat(error(only.answer())).startsWith("57014");
        only.close();
        await().until(() -> proxy.admin().metric("pghush_sessions_active") == 0);
        login(proxy.port());
        assertThat(proxy.admin().metric("pghush_sessions_closed_total", "reason=\"client\""))
                .isOne();
        await().until(() -> proxy.admin().metric("pghush_sessions_closed_total", "reason=\"connection_limit\"") == 1);
    }

    @Test
    @Tag("any-server")
    void aHandshakeThatStallsAnywhereEndsAtItsTimeoutButASessionDoesNot() throws Exception {
        Hush proxy = proxy(listenerTls(SERVER) + "listen.tls.required = false, limits.handshake-timeout = 1s");
        Wire session = login(proxy.port());
        Wire silent = connect(proxy.port());
        Wire inTls = connect(proxy.port()).send(Wire.SSL_REQUEST);
        Wire inPassword = connect(proxy.port()).send(Wire.startup(0, "user", "scram"));
        assertThat(error(silent.answer())).contains("limits.handshake-timeout");
        assertThat(error(inPassword.answer())).contains("limits.handshake-timeout");
        assertThat(inTls.bytes(1000)).startsWith("S").hasSizeLessThan(1000);
        assertThat(value(session.query("select 1"))).isEqualTo("1");
    }

    @Test
    void anUpstreamThatNeverAnswersEndsAtTheConnectTimeout() throws Exception {
        int port = proxy(
                        own(new FakeServer(client -> {})).port(),
                        "upstream { connect-timeout = 100ms, tls.mode = require }")
                .port();
        assertThat(error(connect(port).send(Wire.startup(0)).answer())).contains("upstream.connect-timeout");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET /LONG HTTP/1.1                           | 414
            GET /livez HTTP/1.1~X: LONG                  | 431
            GET /livez HTTP/1.1~Content-Length: 99999999 | 413
            POST /livez HTTP/1.1                         | 405
            GET /%zz HTTP/1.1                            | 400
            nonsense                                     | 400
            GET /../etc/passwd HTTP/1.1                  | 404
            """)
    void aBadAdminRequestGetsAQuickRefusal(String request, int status) throws Exception {
        Wire client = connect(proxy("").admin().port())
                .send(request.replace("LONG", "x".repeat(9000)).replace("~", "\r\n") + "\r\n\r\n");
        assertThat(client.bytes(12)).isEqualTo("HTTP/1.1 " + status);
    }
}
