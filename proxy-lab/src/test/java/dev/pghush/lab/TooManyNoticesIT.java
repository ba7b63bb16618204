package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Problems that people have reported in public, each with the rule that solves it. */
class TooManyNoticesIT extends Rig {
    /** Runs a flood through pgjdbc, which keeps every notice. */
    static final class SmallHeapClient {
        private SmallHeapClient() {}

        public static void main(String[] port) throws SQLException {
            System.out.print(Sql.value(Integer.parseInt(port[0]), "select flood(200000)"));
        }
    }

    @Test
    @Tag("any-server")
    void aFloodThatExhaustsA64MbHeapCompletesInItWithTheDefaultRules() throws Exception {
        assertThat(inSmallHeap(POSTGRES.port()).exitStatus()).isNotZero();
        assertThat(inSmallHeap(proxy("").port()).succeed()).isEqualTo("200000");
    }

    @Test
    void aLargeBatchOnAChattyTableDoesNotDeadlock() throws Exception {
        Connection connection = own(Sql.connect(proxy(DROP_ALL).port()));
        connection.setAutoCommit(false);
        PreparedStatement insert = own(connection.prepareStatement("insert into chatty values (?, ?)"));
        for (int i = 0; i < 250; i++) {
            insert.setInt(1, i);
            insert.setString(2, "x".repeat(200_000));
            insert.addBatch();
        }
        assertThat(insert.executeBatch()).hasSize(250).containsOnly(1);
    }

    @Test
    void firstShowsHowEachStatementBeganAndCountsTheRest() throws Exception {
        assertThat(notices(session("{ name = r, action = first, count = 2, per = statement }")
                        .query("select flood(500); select flood(900)")))
                .map(text -> text.replaceFirst(" \\(.*", ""))
                .containsExactly(
                        row(1),
                        row(2),
                        "pghush: suppressed 498 notices",
                        row(1),
                        row(2),
                        "pghush: suppressed 898 notices");
    }

    @Test
    void aWarningForEveryRowComesOncePerStatement() throws Exception {
        Wire client = session("{ name = r, action = dedupe, per = statement, summary = false }");
        assertThat(notices(client.query("select say('warning', 'again', 99); select say('warning', 'again', 99)")))
                .containsExactly("again", "again");
    }

    @Test
    void aWarningOnEveryConnectionComesOncePerDatabase() throws Exception {
        int port = proxy(
                        "rules = [{ name = r, action = dedupe, per = database, window = 1h, include-server-warnings = true }]")
                .port();
        assertThat(startupNotices(port)).hasSize(1);
        assertThat(startupNotices(port)).isEmpty();
    }

    @Test
    void aNoticeInStartupArrivesUnlessARuleRemovesItAndNoSummaryGoesThere() throws Exception {
        assertThat(startupNotices(proxy("").port())).singleElement().asString().contains("collation version");
        assertThat(startupNotices(proxy(
                                "rules = [{ name = r, match.phase = startup, action = drop, include-server-warnings = true }]")
                        .port()))
                .isEmpty();
    }

    @Test
    void aToolThatFailsOnAnyNoticeSeesNone() throws Exception {
        Statement statement = own(own(Sql.connect(proxy("rules = [{ name = r, action = drop, summary = false }]")
                        .port()))
                .createStatement());
        statement.execute("drop table if exists nothing; select flood(900)");
        assertThat((Throwable) statement.getWarnings()).isNull();
    }

    @Test
    void onlyAlreadyExistsIsDropped() throws Exception {
        Wire client = session("{ name = r, match.sqlstate = 42P07, action = drop, summary = false }");
        assertThat(notices(client.query("create table if not exists chatty (); select flood(1)")))
                .containsExactly(row(1));
    }

    @Test
    void progressArrivesWhileTheStatementRunsEvenBehindADroppedFlood() throws Exception {
        Wire client = session("{ name = r, match.function = flood, action = drop }");
        client.send(Frame.query(
                "do $$ begin perform flood(50000); raise notice 'half way'; perform pg_sleep(100); end $$"));
        assertThat(client.read().field('M')).isEqualTo("half way");
        awaitSleepers(1);
        POSTGRES.sql("select pg_cancel_backend(pid) from pg_stat_activity where wait_event = 'PgSleep'");
        assertThat(error(client.answer())).startsWith("57014");
    }

    @Test
    void theHeartbeatKeepsBytesFlowingAndItsCountsAddUp() throws Exception {
        Wire client = login(proxy("summary.heartbeat = 50ms\n" + DROP_ALL).port());
        List<String> summaries = notices(client.query(
                "do $$ begin for i in 1..40 loop raise notice 'tick'; perform pg_sleep(0.02); end loop; end $$"));
        assertThat(summaries).hasSizeGreaterThan(2);
        assertThat(summaries.stream()
                        .mapToInt(text -> Integer.parseInt(text.replaceFirst("\\D*(\\d+).*", "$1")))
                        .sum())
                .isEqualTo(40);
    }

    @Test
    void theLastNoticesAreReplayedAheadOfTheError() throws Exception {
        Hush proxy = proxy("rules = [{ name = r, action = drop, replay-before-error = 3, summary = false }]");
        List<Frame> answer = login(proxy.port()).query("select flood_then_fail(1000)");
        assertThat(answer.stream().map(frame -> frame.field('M')))
                .containsSequence(row(998), row(999), row(1000), "row 1000 is broken");
        assertThat(proxy.admin().metric("pghush_notices_injected_total", "kind=\"replay\""))
                .isEqualTo(3);
        assertThat(proxy.admin().metric("pghush_notices_suppressed_total")).isEqualTo(1000);
    }

    @Test
    void noticesDuringCopyAreFilteredAndTheCopyIsWhole() throws Exception {
        Wire client = session("{ name = r, action = drop }");
        client.send(Frame.query("copy chatty (id) from stdin"));
        assertThat(client.read().type()).isEqualTo('G');
        client.send(new Frame('d', "-7\n".repeat(30_000)), new Frame('c', ""));
        assertThat(notices(client.answer())).isNotEmpty().allMatch(text -> text.startsWith("pghush: suppressed"));
        assertThat(POSTGRES.sql("select count(*) from chatty where id = -7")).isEqualTo("30000");
    }

    @Test
    void aCrashWarningArrivesUnderARuleThatDropsEverything() throws Exception {
        Postgres doomed = own(new Postgres());
        int port = proxy(doomed.port(), "rules = [{ name = r, action = drop, include-server-warnings = true }]")
                .port();
        Wire bystander = login(port);
        doomed.signal("KILL", value(login(port).query("select pg_backend_pid()")));
        assertThat(bystander.read().field('C')).isEqualTo("57P02");
    }

    @Test
    void notifyIsCountedAndNeverDropped() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        Wire listener = login(proxy.port());
        listener.query("listen news");
        POSTGRES.sql("notify news, 'extra'");
        Frame notification = listener.read();
        assertThat(notification.body()).endsWith("news\0extra\0");
        assertThat(proxy.admin().metric("pghush_upstream_received_bytes_total", "kind=\"notification\""))
                .isEqualTo(notification.wire().length());
    }

    private List<String> startupNotices(int port) throws IOException, SQLException {
        if (POSTGRES.sql("select datname from pg_database where datname = 'outdated'")
                .isEmpty()) {
            POSTGRES.sql("create database outdated");
            // Before 15 there is no such column, and a role's bad setting warns instead.
            POSTGRES.sql(
                    POSTGRES.version().startsWith("14")
                            ? "alter database outdated set default_tablespace = 'collation version'"
                            : "update pg_database set datcollversion = '1' where datname = 'outdated'");
        }
        List<Frame> startup =
                connect(port).send(Wire.startup(0, "database", "outdated")).answer();
        assertThat(startup).last().isEqualTo(Frame.READY);
        return notices(startup);
    }

    private static Child inSmallHeap(int port) throws IOException {
        return new Child(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx64m",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                SmallHeapClient.class.getName(),
                String.valueOf(port));
    }
}
