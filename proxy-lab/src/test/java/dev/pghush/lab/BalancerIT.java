package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The proxy behind a load balancer. */
class BalancerIT extends Rig {
    private static final String LISTED = "listen.proxy-protocol-from = \"127.0.0.0/8\"\n";
    private static final String TOKEN = "a-token-that-is-long-enough";
    private static final String V1 = "PROXY TCP4 10.1.2.3 10.0.0.1 1 2\r\n";

    /** A balancer's own check: the command LOCAL, and no address. */
    private static final String V2 = "\r\n\r\n\0\r\nQUIT\n\040\0\0\0";

    @Test
    void aHeaderMayNamePortZero() throws Exception {
        int port = proxy(LISTED + "auth.passwordless-clients = \"10.1.2.3/32\"").port();
        Wire client = connect(port).send("PROXY TCP4 10.1.2.3 10.0.0.1 0 0\r\n" + Wire.startup(0));
        assertThat(value(client.ready().query("select 1"))).isEqualTo("1");
    }

    @Test
    void theAdminPortTakesAHeaderFromAListedBalancerAndDoesNotNeedOne() throws Exception {
        Hush proxy = proxy(LISTED);
        for (String header : List.of(V2, V1, "")) {
            assertThat(status(proxy, header + "GET /readyz")).isEqualTo("200");
        }
        assertThat(status(proxy, "POST /readyz")).isEqualTo("405");
        assertThat(status(proxy, "PROXY NONSENSE\r\nGET /readyz")).isEmpty();
        assertThat(log()).contains("PROXY header is malformed");
    }

    @Test
    void theAdminPortTakesNoHeaderFromAnyoneElse() throws Exception {
        Hush proxy = proxy("listen.proxy-protocol-from = \"10.0.0.0/8\"");
        assertThat(status(proxy, V2 + "GET /readyz")).isEqualTo("400");
        assertThat(status(proxy, V1 + "GET /readyz")).isEqualTo("400");
    }

    @Test
    void aForwardedRequestSeesUsersDataOnlyWithTheToken() throws Exception {
        Hush open = proxy(LISTED);
        assertThat(status(open, "GET /api/offenders")).isEqualTo("200");
        assertThat(status(open, V1 + "GET /api/offenders")).isEqualTo("403");
        assertThat(status(open, "PROXY UNKNOWN\r\nGET /api/offenders")).isEqualTo("403");
        scratch.write("token", TOKEN);
        assertThat(status(proxy(LISTED + "admin.token-file = token"), V1 + "GET /api/offenders"))
                .isEqualTo("200");
    }

    @Test
    @Tag("system")
    void theManualsHealthCheckPassesWhileTlsIsRequiredAndFailsWithoutTheDatabase() throws Exception {
        Matcher recipe = Pattern.compile("(?s)```haproxy\nbackend pghush\n(.*?)```")
                .matcher(Files.readString(Machine.checkout().resolve("docs/tls.md")));
        assertThat(recipe.find()).isTrue();
        Hush proxy = proxy(listenerTls(SERVER));
        String backend = recipe.group(1)
                .replace("10.0.1.5:6432", "127.0.0.1:" + proxy.port())
                .replace("db.internal", "localhost")
                .replace(
                        "/etc/haproxy/ca.crt",
                        scratch.write("ca.crt", CA.certificatePem()).toString())
                .replace("user haproxy", "user scram");
        Peer balancer = own(
                Peer.haproxy("option log-health-checks\ndefault-server inter 200ms\ntimeout check 10s\n" + backend));
        balancer.process().awaitOutput("succeeded, reason: Layer7 check passed");
        assertThat(Sql.value(balancer.port(), "select 1", "sslmode=require")).isEqualTo("1");
        assertThatThrownBy(() -> Sql.connect(balancer.port())).hasMessageContaining("requires TLS");

        POSTGRES.stop("fast");
        own(POSTGRES::start);
        balancer.process().awaitOutput("is DOWN");
    }

    /** The status of the answer to a request, or an empty text if the connection is closed without one. */
    private String status(Hush proxy, String start) throws IOException {
        return connect(proxy.admin().port())
                .send(start + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + TOKEN + "\r\n\r\n")
                .bytes("HTTP/1.1 200".length())
                .replaceFirst("HTTP/1.. ", "");
    }
}
