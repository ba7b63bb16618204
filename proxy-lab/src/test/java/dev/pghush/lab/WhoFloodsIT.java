package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.internal.flood.Flood;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Session;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The sessions, the tail and the floods, against what the server itself says. */
class WhoFloodsIT extends Rig {
    private static final String BALANCED =
            "listen.proxy-protocol-from = 127.0.0.1, auth.passwordless-clients = \"0.0.0.0/0\"\n";

    @Test
    void theFloodingSessionComesFirstWithItsPidItsRealClientAndItsLine() throws Exception {
        Hush proxy = proxy(BALANCED + DROP_ALL + ", network.threads = 2");
        Wire idle = from("192.0.2.1", proxy);
        Wire open = from("192.0.2.2", proxy);
        Wire loud = from("192.0.2.3", proxy);
        List<Integer> pids = List.of(pid(loud), pid(open), pid(idle));
        open.query("begin; select say('notice', 'hello')");
        long bytes = login(POSTGRES.port())
                .send(Frame.query("select say('info', 'once'), flood(3000)"))
                .weigh('N');
        loud.send(Frame.query("select say('info', 'once'), flood(3000), 'hunter2', pg_sleep(100)"));
        awaitSleepers(1);

        await().untilAsserted(() -> assertThat(
                        proxy.admin().get("/api/sessions", Fleet.Sessions.class).sessions())
                .extracting(Session::pid, Session::client, Session::state, Session::notices, Session::site)
                .containsExactly(
                        tuple(pids.get(0), "192.0.2.3", "active", 3001L, "flood:4"),
                        tuple(pids.get(1), "192.0.2.2", "idle in transaction", 1L, "say:7"),
                        tuple(pids.get(2), "192.0.2.1", "idle", 0L, "")));
        String json =
                pghush("sessions", "--json", "--admin", proxy.admin().address()).out();
        Session first = Json.read(Fleet.Sessions.class, json).sessions().get(0);
        assertThat(List.of(first.bytes(), first.suppressedBytes())).containsOnly(bytes);
        assertThat(first.recentBytesPerSecond()).isPositive();
        assertThat(first.statement()).isEqualTo("select say(?, ?), flood(?), ?, pg_sleep(?)");
        byte[] key = loud.cancelRequest().substring(12).getBytes(ISO_8859_1);
        assertThat(json)
                .doesNotContain(
                        HexFormat.of().formatHex(key),
                        String.valueOf(ByteBuffer.wrap(key).getInt()),
                        "hunter2");
        assertThat(pghush("sessions", "--limit", "1", "--admin", proxy.admin().address())
                        .out())
                .containsPattern(pids.get(0) + " +192.0.2.3 +default +postgres@postgres +active +3001 .* flood:4")
                .contains("and 2 quieter sessions");
        POSTGRES.sql("select pg_cancel_backend(" + first.pid() + ")");
        assertThat(error(loud.answer())).startsWith("57014");
    }

    @Test
    void aStatementThatIsCutShortSaysSo() throws Exception {
        Hush proxy = proxy("");
        login(proxy.port()).query("select " + "1 + ".repeat(500) + "1 as last");
        assertThat(proxy.admin().get("/api/sessions", Fleet.Sessions.class).sessions())
                .extracting(Session::statement)
                .singleElement()
                .asString()
                .startsWith("select ? + ")
                .contains(" ... ")
                .endsWith("? as last");
    }

    @Test
    void aSourceIsShownWithItsTimeAndItsPresentRate() throws Exception {
        Hush proxy = proxy("");
        Instant before = Instant.now().minusMillis(10);
        Sql.value(proxy.port(), "select flood(1000)");
        OffenderRow row =
                proxy.admin().get("/api/offenders", Offenders.class).offenders().get(0);
        assertThat(Stream.of(row.firstSeen(), row.lastSeen()).map(Instant::parse))
                .allSatisfy(seen -> assertThat(seen).isBetween(before, Instant.now()));
        assertThat(row.recentBytesPerSecond()).isBetween(1L, row.bytes() / 10 + 1);
    }

    @Test
    void theTailBlamesAsTopDoesAndMarksWhatItShortens() throws Exception {
        POSTGRES.sql("""
                create schema if not exists billing;
                create or replace function billing.settle() returns void language plpgsql as $$
                begin
                  perform say('warning', repeat('x', 999) || U&'\\+01F600');
                end $$""");
        Hush proxy = proxy(DROP_ALL + ", attribution.skip-functions = [say]");
        Child tail = own(new Child(
                ProxyProcess.launcher(Machine.checkout()).toString(),
                "tail",
                "--admin",
                proxy.admin().address()));
        tail.awaitOutput("Waiting");
        Wire session = login(proxy.port(), "client_encoding", "UTF8");
        session.query("select billing.settle()");
        tail.awaitOutput("client 127.0.0.1\n");
        assertThat(offenders(proxy).get(0)).containsEntry("site", "billing.settle:3");
        assertThat(tail.output())
                .contains(
                        " billing.settle:3 WARNING: " + "x".repeat(999)
                                + " [...] | DETAIL: some detail | CONTEXT: PL/pgSQL function say(",
                        "| pid " + pid(session) + ",");
    }

    @Test
    @Tag("process")
    void aFloodGetsOneLineWithItsFieldsAndNoTextAndSoDoesOneThatAShutdownEnds() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), "log.format = json, " + DROP_ALL));
        long bytes = login(POSTGRES.port())
                .send(Frame.query("select say('notice', 'hunter2', 500)"))
                .weigh('N');
        Wire session = login(proxy.port(), "application_name", "nightly");
        int pid = pid(session);
        Instant before = Instant.now().minusMillis(10);
        session.query("select say('notice', 'hunter2', 500), flood(50)");
        Instant after = Instant.now().plusMillis(10);
        assertThat(proxy.admin().get("/api/floods", Fleet.Floods.class).floods())
                .singleElement()
                .matches(Flood::ongoing);

        Flood logged = Json.read(
                Flood.class,
                proxy.process().awaitOutput("(.*\"event\":\"flood\".*)\n").group(1));
        assertThat(logged)
                .extracting(
                        Flood::site,
                        Flood::route,
                        Flood::user,
                        Flood::database,
                        Flood::application,
                        Flood::pid,
                        Flood::client,
                        Flood::notices,
                        Flood::bytes,
                        Flood::rule,
                        Flood::ongoing)
                .containsExactly(
                        "say:7",
                        "default",
                        "postgres",
                        "postgres",
                        "nightly",
                        pid,
                        "127.0.0.1",
                        500L,
                        bytes,
                        "all",
                        false);
        assertThat(Instant.parse(logged.started()))
                .isBetween(before, after.minusMillis((long) (1000 * logged.seconds())));
        assertThat(proxy.admin().get("/api/floods", Fleet.Floods.class).floods())
                .containsExactly(logged);

        session.query("select flood(300)");
        proxy.process().signal("TERM");
        assertThat(proxy.process().succeed())
                .doesNotContain("hunter2")
                .satisfies(log -> assertThat(log.lines().filter(line -> line.contains("\"event\":\"flood\"")))
                        .hasSize(2));
    }

    @Test
    void aFloodKeepsItsLineInTheMetricsAfterManySmallSitesHaveUsedUpTheNames() throws Exception {
        Hush proxy = proxy(DROP_ALL + ", limits.label-sets = 10");
        Wire session = login(proxy.port(), "application_name", "etl");
        session.query("do $$ begin" + "\nraise notice 'step';".repeat(50) + " end $$; select flood(5000)");
        Admin admin = proxy.admin();
        String metric = "pghush_site_notices_bytes_total";
        long all = admin.metric("pghush_notices_suppressed_bytes_total");
        assertThat(admin.metric(metric, "application=\"etl\"", "outcome=\"suppressed\""))
                .isEqualTo(all);
        assertThat(admin.metric(metric, "function=\"flood\"", "line=\"4\"")).isGreaterThan(all * 9 / 10);
        assertThat(admin.get("/metrics").lines().filter(line -> line.startsWith(metric)))
                .hasSize(2 * (5 + 1 + 1));
    }

    private Wire from(String client, Hush proxy) throws IOException {
        return connect(proxy.port())
                .send("PROXY TCP4 " + client + " 127.0.0.1 5000 6432\r\n" + Wire.startup(0))
                .ready();
    }
}
