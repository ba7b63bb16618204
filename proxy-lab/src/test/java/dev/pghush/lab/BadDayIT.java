package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What real clients see when the server is down, the proxy stops, or TLS is not to be had. */
class BadDayIT extends Rig {
    @Test
    void pgjdbcAndDblinkGoOnToTheirNextHostWhenTheServerIsDown() throws Exception {
        int down = proxy(Machine.freePort(), "").port();
        Connection connection = own(DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:%d,127.0.0.1:%d/postgres?user=postgres".formatted(down, POSTGRES.port())));
        assertThat(Sql.value(connection, "select 1")).isEqualTo("1");
        String link = "host=127.0.0.1,127.0.0.1 port=%d,%d user=postgres".formatted(down, POSTGRES.port());
        assertThat(POSTGRES.sql("select * from dblink('" + link + "', 'select 2') as t (n int)"))
                .isEqualTo("2");
    }

    @Test
    @Tag("clients")
    void theOtherDriversTakeAServerThatIsDownForOneThatIsNotReady() throws Exception {
        int down = proxy(Machine.freePort(), "").port();
        String hosts = "postgresql://postgres@127.0.0.1:%d,127.0.0.1:%d/postgres".formatted(down, POSTGRES.port());
        assertThat(client("pg_isready", down).exitStatus()).isOne();
        assertThat(client("psql", down, "-XAtc", "select 1", hosts).succeed()).isEqualTo("1\n");
        assertThat(python("import psycopg; print(psycopg.connect(url).execute('select 1').fetchone()[0])", hosts))
                .isEqualTo("1\n");
        // asyncpg moves on only after an error of the network, so PostgreSQL's own 57P03 stops it too.
        assertThat(python("""
                import asyncio, asyncpg
                async def main():
                    try: await asyncpg.connect(url)
                    except asyncpg.CannotConnectNowError as e: print(e.sqlstate)
                asyncio.run(main())""", hosts)).isEqualTo("57P03\n");
        assertThat(node("client.connect().catch((e) => console.log(e.code))", down))
                .isEqualTo("57P03\n");
    }

    @Test
    @Tag("clients")
    void nodePostgresMayEndAConnectionThatItHasOnlyBegun() throws Exception {
        String script = "client.connect().catch((e) => console.log(e.message)); client.end()";
        assertThat(node(script, proxy("").port())).isEqualTo(node(script, POSTGRES.port()));
    }

    @Test
    @Tag("process")
    void aWriteThatOutlastsTheDrainIsCancelledAndItsClientIsToldSo() throws Exception {
        POSTGRES.sql("create table outlasting (id int)");
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), "shutdown.drain-timeout = 100ms"));
        Wire client = login(proxy.port()).send(Frame.query("insert into outlasting select 1 from pg_sleep(100)"));
        awaitSleepers(1);
        proxy.process().signal("TERM");
        assertThat(error(client.answer())).startsWith("57014");
        assertThat(error(client.answer())).startsWith("57P01");
        client.close();
        assertThat(proxy.process().exitStatus()).isZero();
        awaitSleepers(0);
        assertThat(POSTGRES.sql("select count(*) from outlasting")).isEqualTo("0");
    }

    @Test
    @Tag("clients")
    void aDrainGetsTheAnswerToItsCancelThroughPgBouncer() throws Exception {
        Hush proxy = proxy(own(Peer.pgbouncer(POSTGRES.port(), "")).port(), "shutdown.drain-timeout = 0");
        Wire client = login(proxy.port()).send(Frame.query(SLEEP));
        awaitSleepers(1);
        proxy.program().drain();
        assertThat(error(client.answer())).startsWith("57014");
        assertThat(error(client.answer())).startsWith("57P01");
    }

    @Test
    void aClientMayEndItsTlsOutputAndStillGetItsResult() throws Exception {
        Wire client = connect(proxy(listenerTls(SERVER)).port())
                .secure()
                .send(Wire.startup(0))
                .ready()
                .send(Frame.query("select repeat('x', 1000000) from pg_sleep(0.1)"), new Frame('X', ""));
        client.socket().shutdownOutput();
        assertThat(client.weigh('D')).isEqualTo(1_000_011);
    }

    @Test
    void eachFallToClearIsLoggedOnce() throws Exception {
        FakeServer withoutTls = own(new FakeServer(client -> {
            client.packet();
            client.send("N").packet();
            client.send(Frame.AUTHENTICATED, Frame.READY);
        }));
        int port = proxy(withoutTls.port(), "upstream.tls.mode = prefer").port();
        login(port);
        login(port);
        login(proxy("upstream.tls.mode = prefer").port(), "user", "plain_only");
        scratch.write("other", Certificates.issue("other-ca", null).certificatePem());
        login(proxy("upstream.tls { mode = prefer, ca = other }").port());
        assertThat(log().lines().filter(line -> line.contains("go on in clear text")))
                .satisfiesExactly(
                        line -> assertThat(line).contains("the server has no TLS"),
                        line -> assertThat(line).contains("the server rejects a user with TLS"),
                        line -> assertThat(line).contains("TLS failed"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void peersThatStopWithinTheirTlsRecordsHoldUpNobody(String transport) throws Exception {
        Hush proxy = proxy(listenerTls(SERVER)
                + "limits.memory = 1MiB, upstream.tls.mode = require, network.transport = " + transport);
        List<Wire> stalled = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            stalled.add(connect(proxy.port()).send("\026\3\1\100\0"));
            stalled.get(i).send("\1".repeat(16_000));
        }
        await().until(() -> proxy.admin().metric("pghush_buffered_bytes") > 600 * 1024);
        Wire neighbour = connect(proxy.port()).secure().send(Wire.startup(0)).ready();
        assertThat(value(neighbour.query("select '" + "x".repeat(500_000) + "'")))
                .hasSize(500_000);
        assertThat(proxy.admin().metric("pghush_buffered_bytes")).isLessThan(1 << 20);
        for (Wire each : stalled) {
            each.close();
        }
        await().until(() -> proxy.admin().metric("pghush_buffered_bytes") == 0);
    }

    @Test
    void aPausedClientGetsItsCommittedAnswerAfterTheProxyHasGone() throws Exception {
        Hush proxy = proxy("shutdown.drain-timeout = 0");
        Wire client = login(proxy.port()).send(Frame.query("select repeat('p', 989) from generate_series(1, 900)"));
        await().until(() -> POSTGRES.sql(
                        "select count(*) from pg_stat_activity where state = 'idle' and query like 'select repeat(''p%'")
                .equals("1"));
        proxy.program().drain();
        assertThat(proxy.admin().metric("pghush_sessions_active")).isZero();
        assertThat(client.weigh('D')).isEqualTo(900_000);
        assertThat(error(client.answer())).startsWith("57P01");
    }

    @Test
    void aCloseNotifyAloneIsNoClosedSocketToTheServer() throws Exception {
        Wire plain = connect(proxy(listenerTls(SERVER)).port());
        assertThat(plain.send(Wire.SSL_REQUEST).bytes(1)).isEqualTo("S");
        Wire client = plain.shakeHands(false)
                .send(Wire.startup(0, "client_connection_check_interval", "10"))
                .ready()
                .send(Frame.query("select 7 from pg_sleep(0.3)"));
        client.socket().shutdownOutput();
        assertThat(value(client.answer())).isEqualTo("7");
        assertThat(client.answer()).isEmpty();
    }

    private String python(String script, String url) throws Exception {
        return own(new Child("/usr/bin/python3", "-c", "import sys; url = sys.argv[1]\n" + script, url))
                .succeed();
    }

    private String node(String script, int port) throws Exception {
        return own(new Child(
                        List.of(
                                Machine.require("node"),
                                "-e",
                                "const client = new (require('pg').Client)(); " + script),
                        Sql.libpq(port, false)))
                .succeed();
    }
}
