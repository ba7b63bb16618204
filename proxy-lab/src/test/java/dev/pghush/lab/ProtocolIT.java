package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;

/** The points of the protocol that other proxies have got wrong. */
class ProtocolIT extends Rig {
    @Test
    void aStartupPacketInPiecesIsAsIfWhole() throws Exception {
        Wire client = connect(proxy("").port());
        for (char each : Wire.startup(0).toCharArray()) {
            client.send(String.valueOf(each));
        }
        assertThat(value(client.ready().query("select 1"))).isEqualTo("1");
    }

    @Test
    void severalPacketsInOneAreAsIfApartAndTheClientMayHalfClose() throws Exception {
        Wire client = connect(proxy("").port())
                .send(Frame.int32(8)
                        + Frame.int32(80877104)
                        + Wire.SSL_REQUEST
                        + Wire.startup(0)
                        + Frame.query("select 7").wire());
        client.socket().shutdownOutput();
        assertThat(client.bytes(2)).isEqualTo("NN");
        assertThat(value(client.ready().answer())).isEqualTo("7");
    }

    @Test
    void aStartupPacketIsTakenUpToTheServersOwnLimit() throws Exception {
        int port = proxy("").port();
        int room = 10_004 - Wire.startup(0, "options", "").length();
        assertThat(value(login(port, "options", " ".repeat(room)).query("select 1")))
                .isEqualTo("1");
        assertThat(connect(port)
                        .send(Wire.startup(0, "options", " ".repeat(room + 1)))
                        .answer())
                .isEmpty();
        assertThat(log()).contains("10005", "10004");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2, 9999})
    void aMinorVersionIsNegotiatedByTheServerAndItsCancelWorksOnAnotherReplica(int minor) throws Exception {
        String startup = Wire.startup(minor, "_pq_.unknown", "1");
        Wire client = connect(proxy("").port()).send(startup);
        assertThat(shape(client.answer()))
                .isEqualTo(shape(connect(POSTGRES.port()).send(startup).answer()));
        client.send(Frame.query(SLEEP));
        awaitSleepers(1);
        assertThat(connect(proxy("").port()).send(client.cancelRequest()).bytes(1))
                .isEmpty();
        assertThat(error(client.answer())).startsWith("57014");
    }

    @Test
    void aCancelLandsThoughTheCancellerLeavesAtOnce() throws Exception {
        int port = proxy("upstream.tls.mode = require").port();
        Wire client = login(port).send(Frame.query(SLEEP));
        awaitSleepers(1);
        connect(port).send(client.cancelRequest()).close();
        assertThat(error(client.answer())).startsWith("57014");
    }

    @Test
    void theCancellerIsClosedOnlyAfterTheServerHasClosed() throws Exception {
        CompletableFuture<Wire> server = new CompletableFuture<>();
        Wire canceller =
                connect(proxy(own(new FakeServer(server::complete)).port(), "").port());
        String request = Frame.int32(80877102) + "pid!" + "k".repeat(256);
        canceller.send(Frame.int32(4 + request.length()) + request);
        assertThat(server.get().packet()).isEqualTo(request);
        canceller.socket().setSoTimeout(200);
        assertThatThrownBy(() -> canceller.bytes(1)).isInstanceOf(SocketTimeoutException.class);
        canceller.socket().setSoTimeout(30_000);
        server.get().close();
        assertThat(canceller.bytes(1)).isEmpty();
    }

    @Test
    void protocolTwoIsRefusedInItsOwnFormat() throws Exception {
        assertThat(connect(proxy("").port())
                        .send(Frame.int32(296) + Frame.int32(2 << 16) + "\0".repeat(288))
                        .bytes(500))
                .startsWith("EFATAL")
                .contains("protocol 2 is not supported")
                .endsWith("\0");
    }

    @ParameterizedTest
    @CsvSource({
        "disable,Ecould not fork new process,could not fork new process",
        "require,Ecould not fork new process,could not fork new process",
        "disable,HTTP/1.1 400,does not speak",
        "require,Smore,clear text behind"
    })
    void anAnswerThatIsNoFrameBecomesAnErrorThatSaysSo(String mode, String answer, String expected) throws Exception {
        FakeServer server = own(new FakeServer(client -> {
            client.packet();
            client.send(answer + "\n\0").close();
        }));
        assertThat(error(connect(proxy(server.port(), "upstream.tls.mode = " + mode)
                                .port())
                        .send(Wire.startup(0))
                        .answer()))
                .contains(expected);
    }

    @Test
    void anImpossibleLengthEndsThatConnectionOnly() throws Exception {
        Hush proxy = proxy(answering("D" + Frame.int32(-5)).port(), "");
        Wire bystander = login(proxy.port());
        assertThat(error(login(proxy.port()).query("x")))
                .contains("08P01", "the upstream broke the protocol", "impossible length -5");
        assertThat(error(login(proxy.port()).send("Q" + Frame.int32(3)).answer()))
                .contains("the client broke the protocol");
        assertThat(log()).contains("(protocol_error)", "impossible length -5");
        assertThat(error(bystander.query("x"))).contains("impossible length");
    }

    @Test
    void oddNoticesAreMatchedOnWhatTheyHaveAndForwardedUnchanged() throws Exception {
        List<Frame> kept = List.of(
                new Frame('N', "Ma message and a hint\0Hno more\0\0"),
                new Frame('N', ""),
                new Frame('N', "zunknown\0SHINWEIS\0M\377\376"),
                Frame.READY);
        FakeServer server = answering(new Frame('N', "Mdrop me\0\0").wire()
                + kept.stream().map(Frame::wire).collect(joining()));
        Hush proxy = proxy(
                server.port(),
                "rules = [{ name = a, match.message = drop, action = drop, summary = false }, { name = b, match.source = [raise, server], action = drop }]");
        assertThat(login(proxy.port()).query("x")).isEqualTo(kept);
    }

    @Test
    void syncDuringCopyAndCopyDoneAfterAnErrorKeepTheSessionInStep() throws Exception {
        Frame[] script = {
            new Frame('P', "\0copy chatty (id) from stdin\0\0\0"),
            new Frame('B', "\0\0\0\0\0\0\0\0"),
            new Frame('E', "\0\0\0\0\0"),
            new Frame('S', ""),
            new Frame('d', "1\n"),
            new Frame('S', ""),
            new Frame('c', ""),
            new Frame('S', ""),
            Frame.query("copy chatty (id) from stdin"),
            new Frame('d', "bad\n"),
            new Frame('c', ""),
            Frame.query("select flood(900)"),
            new Frame('X', "")
        };
        Wire client = session("{ name = r, action = drop }").send(script);
        assertThat(client.answer().stream().map(Frame::type)).containsExactly('1', '2', 'G', 'N', 'C', 'Z');
        assertThat(error(client.answer())).startsWith("22P02");
        assertThat(notices(client.answer())).singleElement().asString().contains("suppressed 900 notices");
    }

    @Test
    void theServersLastErrorArrivesThoughTheClientIsStillWriting() throws Exception {
        int port = proxy("").port();
        for (int i = 0; i < 10; i++) {
            Wire client = login(port).send(Frame.query("select pg_terminate_backend(pg_backend_pid())"));
            client.send(Frame.query("select 1 --" + "x".repeat(3_000_000)));
            assertThat(error(client.answer())).startsWith("57P01");
        }
    }

    @Test
    void aClientThatDiesInADroppedFloodLeavesNoQueryRunning() throws Exception {
        Wire client =
                session("{ name = r, action = drop, summary = false }").send(Frame.query("select flood(2000000000)"));
        String running = "select count(*) from pg_stat_activity where query = 'select flood(2000000000)'";
        await().until(() -> POSTGRES.sql(running).equals("1"));
        client.close();
        await().until(() -> POSTGRES.sql(running).equals("0"));
    }

    @Test
    void replicationConnectionsGetNoRules() throws Exception {
        int port = proxy(DROP_ALL + "\nmutes = [{ name = m }]").port();
        assertThat(notices(login(port, "replication", "database").query("select flood(3)")))
                .containsExactly(row(1), row(2), row(3));
        String backup = POSTGRES.version().startsWith("14")
                ? "BASE_BACKUP FAST NOWAIT"
                : "BASE_BACKUP (CHECKPOINT 'fast', WAIT false)";
        assertThat(login(port, "replication", "true").send(Frame.query(backup)).weigh('d'))
                .isGreaterThan(10_000_000);
    }

    @Test
    void largeObjectsPassThroughTheFastPath() throws Exception {
        Connection connection = own(Sql.connect(proxy(DROP_ALL).port()));
        connection.setAutoCommit(false);
        byte[] content = new byte[3_000_000];
        new Random(1).nextBytes(content);
        var objects = connection.unwrap(PGConnection.class).getLargeObjectAPI();
        var object = objects.open(objects.createLO());
        object.write(content);
        object.seek(0);
        assertThat(object.read(content.length)).isEqualTo(content);
    }

    @ParameterizedTest
    @CsvSource({"LATIN1,gr\u00fc\u00df", "WIN1251,\u043f\u0440\u0438\u0432\u0435\u0442", "SJIS,\u8868\u793a"})
    void rulesReadAnyClientEncodingAndTheBytesAreKept(String encoding, String word) throws Exception {
        String escaped = word.chars().mapToObj("\\%04x"::formatted).collect(joining());
        String sql = "select say('notice', U&'drop " + escaped + "'), say('notice', U&'keep " + escaped + "')";
        int port = proxy("rules = [{ name = r, match.message = \"^drop " + word
                        + "$\", action = drop, summary = false }]")
                .port();
        assertThat(notices(login(port, "client_encoding", encoding).query(sql)))
                .isEqualTo(notices(login(POSTGRES.port(), "client_encoding", encoding)
                                .query(sql))
                        .subList(1, 2));
    }

    /** Debian's server has the translations and the languages. */
    @Test
    @Tag("system")
    void severitySourceAndFunctionAreKnownInGermanAndInEveryLanguage() throws Exception {
        POSTGRES.sql("""
                create extension plpython3u; create extension plperl; create extension pltcl;
                create function in_python() returns void language plpython3u as 'plpy.warning("w")';
                create function in_perl() returns void language plperl as 'elog(WARNING, "w")';
                create function in_tcl() returns void language pltcl as 'elog WARNING w'""");
        Wire client = session(
                "{ name = r, match { severity = warning, source = raise, function = [say, in_python, in_perl] }, action = drop, summary = false }",
                "{ name = tcl, match { severity = warning, source = raise, message = \"^w$\" }, action = drop, summary = false }");
        client.query("set lc_messages = 'de_DE.UTF-8'");
        List<Frame> answer = client.query("select say('warning', 'x'), in_python(), in_perl(), in_tcl(), flood(1)");
        assertThat(answer)
                .filteredOn(frame -> frame.type() == 'N')
                .singleElement()
                .satisfies(notice -> assertThat(notice.field('S')).isEqualTo("HINWEIS"));
    }

    /** The key differs between sessions, but not its length. */
    private static List<Object> shape(List<Frame> startup) {
        return startup.stream()
                .<Object>map(
                        frame -> frame.type() == 'K' ? (Object) frame.body().length() : frame)
                .toList();
    }
}
