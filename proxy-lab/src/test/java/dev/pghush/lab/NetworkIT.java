package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkIT extends Rig {
    private static final String PROXY_V2 = "\r\n\r\n\0\r\nQUIT\n";

    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void unixSocketsAndIpv6WorkOnBothSides(String transport) throws Exception {
        String network = "\nnetwork { transport = " + transport + ", threads = 2 }";
        String socket = "unix:" + scratch.path().resolve("s");
        proxy("listen.address = " + socket + "\n" + DROP_ALL + network);
        int v6 = proxy("listen.address = [::1]:0\nupstream.address = " + socket + network)
                .port();
        Wire client = login(proxy("upstream.address = [::1]:" + v6 + network).port());
        assertThat(notices(client.query("select flood(20000)")))
                .singleElement()
                .asString()
                .contains("suppressed 20000");
        assertThat(client.send(Frame.query("select repeat('x', 30000000)")).weigh('D'))
                .isEqualTo(30_000_011);
        assertThatThrownBy(() -> proxy("listen.address = " + socket)).hasMessageContaining("already in use");
    }

    @Test
    @Tag("clients")
    void aFolderStandsForPostgresqlsSocketInIt() throws Exception {
        proxy("listen.address = \"unix:" + scratch.path() + "\", upstream.address = \"unix:"
                + POSTGRES.socketDirectory() + "/.s.PGSQL." + POSTGRES.port() + "\"");
        assertThat(client("psql", 6432, "-h", scratch.path().toString(), "-XAtc", "select inet_client_addr() is null")
                        .succeed())
                .isEqualTo("t\n");
    }

    @Test
    void aListedLoadBalancerNamesTheClient() throws Exception {
        int port = proxy("""
                listen.proxy-protocol-from = "127.0.0.0/8", auth.passwordless-clients = ["10.1.0.0/16", "fd00::/8"]
                rules = [{ name = r, match.client = "10.1.2.0/24", action = drop, summary = false }]""").port();
        assertThat(notices(connect(port)
                        .send("PROXY TCP4 10.1.2.3 10.0.0.1 1 2\r\n" + Wire.startup(0))
                        .ready()
                        .query("select flood(1)")))
                .isEmpty();
        assertThat(notices(connect(port)
                        .send("PROXY TCP6 fd00::7 fd00::1 1 2\r\n")
                        .send(Wire.startup(0))
                        .ready()
                        .query("select flood(1)")))
                .hasSize(1);
        assertThat(notices(connect(port)
                        .send(PROXY_V2 + "\041\021\0\014" + "\012\1\2\3" + "\012\0\0\1" + "\0\1\0\2" + Wire.startup(0))
                        .ready()
                        .query("select flood(1)")))
                .isEmpty();
        assertThat(error(connect(port)
                        .send("PROXY TCP4 10.9.9.9 10.0.0.1 1 2\r\n" + Wire.startup(0))
                        .answer()))
                .contains("10.9.9.9 is not in auth.passwordless-clients");
        assertThat(error(connect(port).send(Wire.SSL_REQUEST).answer())).contains("sent no PROXY header");
        assertThat(connect(port)
                        .send("PROXY NONSENSE 1 2 3 4\r\n" + Wire.startup(0))
                        .answer())
                .isEmpty();
        await().until(() -> log().contains("PROXY header is malformed"));
    }

    @Test
    void nobodyElseMaySendAProxyHeader() throws Exception {
        int port = proxy("listen.proxy-protocol-from = \"10.0.0.0/8\"").port();
        assertThat(error(connect(port)
                        .send("PROXY TCP4 10.1.2.3 10.0.0.1 1 2\r\n" + Wire.startup(0))
                        .answer()))
                .contains("listen.proxy-protocol-from");
    }

    @Test
    @Tag("clients") // Only Linux has a whole range of loopback addresses.
    @Tag("any-server")
    void aNameIsResolvedAgainItsAddressesAreTriedInTurnAndAllGetAnUnknownCancel() throws Exception {
        int port = POSTGRES.port();
        CompletableFuture<String> other = new CompletableFuture<>();
        Path hosts = scratch.write("hosts", "");
        ProxyProcess proxy = own(new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                port,
                "upstream { address = db.test:" + port + ", tls.mode = disable }",
                "-Djdk.net.hosts.file=" + hosts));
        assertThat(error(connect(proxy.port()).send(Wire.startup(0)).answer())).contains("the name does not resolve");
        scratch.write("hosts", "127.0.0.2 db.test\n127.0.0.1 db.test\n");
        await().ignoreExceptions().until(() -> login(proxy.port()), Objects::nonNull);
        // The proxy knows the server of a session of its own. This one stands for another replica's.
        Wire client = login(port).send(Frame.query(SLEEP));
        awaitSleepers(1);
        own(new FakeServer(new InetSocketAddress("127.0.0.2", port), server -> other.complete(server.packet())));
        connect(proxy.port()).send(client.cancelRequest());
        assertThat(error(client.answer())).startsWith("57014");
        assertThat(client.cancelRequest()).endsWith(other.get());
    }

    @Test
    void aClientGetsAnErrorWhileTheDatabaseIsDownAndTheProxyRecovers() throws Exception {
        int port = Machine.freePort();
        Hush proxy = proxy(port, "");
        assertThatThrownBy(() -> Sql.connect(proxy.port()))
                .hasMessage("FATAL: pghush: cannot connect to the upstream server at 127.0.0.1:" + port
                        + ": Connection refused");
        assertThat(proxy.admin().metric("pghush_upstream_connect_failures_total"))
                .isOne();
        assertThat(proxy.admin().get("/readyz")).isEqualTo("ok\n");
        proxy("listen.address = " + port);
        assertThat(Sql.value(proxy.port(), "select 1")).isEqualTo("1");
        assertThat(log()).containsSubsequence("takes no sessions: Connection refused", "answers again");
    }

    @Test
    @Tag("system")
    void bothLegsHaveKeepalive() throws Exception {
        int port = proxy("").port();
        String upstreamPort = value(login(port).query("select inet_client_port()"));
        for (String own : List.of(String.valueOf(port), upstreamPort)) {
            await().until(() -> Child.run("ss", "-tno", "state", "established", "sport", "=", own)
                    .matches("(?s).*keepalive,(\\d+sec|1min),.*"));
        }
    }
}
