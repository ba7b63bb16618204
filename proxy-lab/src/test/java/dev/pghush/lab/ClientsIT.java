package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** The same behaviours with each client, in each arrangement. A client's transcript is in psql's format. */
class ClientsIT extends Rig {
    private static final String RULES = "rules = [{ name = two, action = first, count = 2, per = statement }]\n";
    private static final String FLOOD = "select flood(5000)";
    private static final String ERROR = "select 1 / 0";

    /** The server signals a backend twice for one cancel. The outer block takes the second, if it comes apart. */
    private static final String CANCELLED = "do $$ declare hit bool; begin begin"
            + " begin raise notice 'started'; perform pg_sleep(100);"
            + " exception when query_canceled then hit := true; perform pg_sleep(0.2); end;"
            + " exception when query_canceled then hit := true; end;"
            + " if hit then raise notice 'cancelled'; end if; end $$";

    private static final String FLOODED = "NOTICE:  " + row(1) + "\nNOTICE:  " + row(2)
            + "\nNOTICE:  pghush: suppressed 4998 notices \\([0-9.]+ [kM]B\\) by rule \"two\"\n";
    private static final String TRANSCRIPT =
            "42\n" + FLOODED + "5000\nERROR:  22012\nwhole\nNOTICE:  started\nNOTICE:  cancelled\n";

    enum Arrangement {
        PLAIN,
        TLS_AND_SCRAM,
        PGBOUNCER_IN_FRONT,
        PGBOUNCER_BEHIND
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "TLS_AND_SCRAM"})
    void pgjdbcDblinkAndPostgresFdw(Arrangement arrangement) throws Exception {
        Map<String, String> target = arrange(arrangement);
        assertThat(pgjdbc(target)).matches(TRANSCRIPT);
        String link = POSTGRES.link(Integer.parseInt(target.get("PGPORT"))) + " password=secret user="
                + target.get("PGUSER") + " sslmode=" + target.get("PGSSLMODE");
        dblink(link);
        postgresFdw(link);
    }

    @Tag("clients")
    @ParameterizedTest
    @EnumSource(names = {"PGBOUNCER_IN_FRONT", "PGBOUNCER_BEHIND"})
    void pgjdbcDblinkAndPostgresFdwWithPgBouncer(Arrangement arrangement) throws Exception {
        pgjdbcDblinkAndPostgresFdw(arrangement);
    }

    @Tag("clients")
    @ParameterizedTest
    @EnumSource
    void psql(Arrangement arrangement) throws Exception {
        psql(arrange(arrangement));
    }

    /** The psql in PATH must be 18 or later. */
    @Test
    @Tag("clients")
    void psqlWithDirectTlsAndTheLatestProtocol() throws Exception {
        Map<String, String> target = arrange(Arrangement.TLS_AND_SCRAM);
        Child psql = new Child(
                List.of(
                        Machine.require("psql"),
                        "-XAt",
                        "-c",
                        CANCELLED,
                        "sslnegotiation=direct max_protocol_version=latest channel_binding=require"),
                target);
        psql.awaitOutput("started");
        psql.signal("INT");
        psql.exitStatus();
        assertThat(psql.output()).contains("NOTICE:  cancelled");
    }

    @Tag("clients")
    @ParameterizedTest
    @EnumSource
    void psycopgAsyncpgAndNodePostgres(Arrangement arrangement) throws Exception {
        Map<String, String> target = arrange(arrangement);
        for (String script : List.of("psycopg_client.py", "asyncpg_client.py", "node_client.cjs")) {
            assertThat(script(script, target, FLOOD, ERROR, CANCELLED).succeed())
                    .as(script)
                    .matches(TRANSCRIPT);
        }
    }

    private Map<String, String> arrange(Arrangement arrangement) throws Exception {
        int port = switch (arrangement) {
            case PLAIN -> proxy(RULES).port();
            case TLS_AND_SCRAM ->
                proxy(RULES + listenerTls(SERVER) + "upstream.tls.mode = require")
                        .port();
            case PGBOUNCER_IN_FRONT ->
                own(Peer.pgbouncer(proxy(RULES).port(), "")).port();
            case PGBOUNCER_BEHIND ->
                proxy(own(Peer.pgbouncer(POSTGRES.port(), "")).port(), RULES).port();
        };
        Map<String, String> target = new HashMap<>(Sql.libpq(port, false));
        if (arrangement == Arrangement.TLS_AND_SCRAM) {
            target.putAll(Map.of("PGUSER", "scram", "PGPASSWORD", "secret", "PGSSLMODE", "require"));
        }
        return target;
    }

    private void psql(Map<String, String> target) throws IOException {
        List<String> command = new ArrayList<>(List.of(POSTGRES.client("psql"), "-XAtq"));
        Stream.of(
                        "select 40 + 2",
                        FLOOD,
                        "\\set VERBOSITY sqlstate",
                        ERROR,
                        "\\set VERBOSITY default",
                        "create temp table copied (word text)",
                        "\\copy copied from program 'echo whole'",
                        "copy copied to stdout",
                        CANCELLED)
                .forEach(step -> command.addAll(List.of("-c", step)));
        Child psql = own(new Child(command, target));
        psql.awaitOutput("started");
        psql.signal("INT");
        psql.exitStatus();
        assertThat(psql.output()
                        .replaceAll("(?m)^.*(Cancel request sent|cancel request|HINT:  To see every notice).*\n", ""))
                .matches(TRANSCRIPT);
    }

    private String pgjdbc(Map<String, String> target) throws Exception {
        Connection connection = own(Sql.connect(
                Integer.parseInt(target.get("PGPORT")),
                "password=secret",
                "user=" + target.get("PGUSER"),
                "sslmode=" + target.get("PGSSLMODE")));
        StringWriter transcript = new StringWriter()
                .append(Sql.value(connection, "select 40 + 2"))
                .append('\n');
        Statement statement = own(connection.createStatement());
        ResultSet flood = statement.executeQuery(FLOOD);
        flood.next();
        statement.getWarnings().forEach(notice -> transcript.append("NOTICE:  " + notice.getMessage() + "\n"));
        transcript.append(flood.getString(1) + "\nERROR:  "
                + ((SQLException) catchThrowable(() -> statement.execute(ERROR))).getSQLState() + "\n");
        statement.execute("create temp table copied (word text)");
        CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
        copy.copyIn("copy copied from stdin", new StringReader("whole\n"));
        copy.copyOut("copy copied to stdout", transcript);
        FutureTask<Boolean> sleeping = new FutureTask<>(() -> statement.execute(CANCELLED));
        new Thread(sleeping).start();
        awaitSleepers(1);
        statement.cancel();
        sleeping.get();
        statement.getWarnings().forEach(notice -> transcript.append("NOTICE:  " + notice.getMessage() + "\n"));
        return transcript.toString();
    }

    /** dblink has no COPY. */
    private void dblink(String link) throws Exception {
        Wire caller = login(POSTGRES.port());
        caller.query("select dblink_connect('l', '" + link + "')");
        assertThat(value(caller.query("select * from dblink('l', 'select 40 + 2') t(n int)")))
                .isEqualTo("42");
        assertFloodIsCutInTheCallersLog(caller, "select * from dblink('l', '" + FLOOD + "') t(n int)");
        assertThat(error(caller.query("select * from dblink('l', '" + ERROR + "') t(n int)")))
                .startsWith("22012");
        caller.query("select dblink_send_query('l', '" + SLEEP + "')");
        awaitSleepers(1);
        assertThat(error(caller.query(
                        "select dblink_cancel_query('l'); select * from dblink_get_result('l') t(n text)")))
                .startsWith("57014");
    }

    private void postgresFdw(String link) throws Exception {
        Map<String, String> options = new HashMap<>();
        Stream.of(link.split(" "))
                .map(pair -> pair.split("="))
                .forEach(pair -> options.put(pair[0], pair[0] + " '" + pair[1] + "'"));
        POSTGRES.sql("""
                create extension if not exists postgres_fdw;
                drop schema if exists near, far cascade; drop server if exists far cascade; create schema near; create schema far;
                create function far.flood() returns int language sql as 'select public.flood(5000)';
                create view far.answer as select 42 n; create view far.flood as select far.flood() n;
                create view far.error as select 1 / (random() * 0)::int n; create view far.sleep as select pg_sleep(100)::text n;
                create table far.copied (word text);
                create server far foreign data wrapper postgres_fdw options (%s, %s, %s, %s);
                create user mapping for postgres server far options (%s, %s);
                commit; import foreign schema far from server far into near""".formatted(Stream.of("host", "port", "dbname", "sslmode", "user", "password")
                .map(options::get)
                .toArray()));
        Wire caller = login(POSTGRES.port());
        assertThat(value(caller.query("table near.answer"))).isEqualTo("42");
        assertFloodIsCutInTheCallersLog(caller, "table near.flood");
        assertThat(error(caller.query("table near.error"))).startsWith("22012");
        caller.send(Frame.query("copy near.copied from stdin"), new Frame('d', "whole\n"), new Frame('c', ""))
                .ready();
        assertThat(value(caller.query("table near.copied"))).isEqualTo("whole");
        caller.send(Frame.query("table near.sleep"));
        awaitSleepers(1);
        connect(POSTGRES.port()).send(caller.cancelRequest());
        assertThat(error(caller.answer())).startsWith("57014");
        awaitSleepers(0);
    }

    private static void assertFloodIsCutInTheCallersLog(Wire caller, String sql) throws Exception {
        long before = POSTGRES.logBytes();
        assertThat(value(caller.query(sql))).isEqualTo("5000");
        String log = POSTGRES.sql("select pg_read_file('server.log', " + before + ", 1000000)");
        assertThat(log.lines()
                        .filter(line -> line.contains("NOTICE:"))
                        .map(line -> line.replaceFirst(".*NOTICE:", "NOTICE:") + "\n")
                        .collect(joining()))
                .matches(FLOODED);
    }
}
