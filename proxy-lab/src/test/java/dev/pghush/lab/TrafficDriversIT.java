package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.Parts;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The counts for real drivers in each of their modes, against what the client got and what pg_stat_statements says. */
@Tag("clients")
class TrafficDriversIT extends Rig {
    /** Each statement is known by its table. */
    private static final Map<String, String> STATEMENTS = Map.of(
            "docs", "select title, body, note from docs where id <= $1",
            "jobs", "select task from jobs where id = $1",
            "counters", "update counters set seen = seen + 1 where id = $1",
            "ratios", "select (10 / $1::int)::text as ratio from ratios",
            "missing", "select name from missing where id = $1");

    /** Enough for a driver to begin to prepare. Only the last call of a round may fail, since that ends a pipeline. */
    private static final List<List<Call>> ROUNDS = IntStream.range(0, 12)
            .mapToObj(round -> List.of(
                    new Call("docs", round * 7 % 30),
                    new Call("jobs", round % 3),
                    new Call("docs", 30 - round),
                    // pg_stat_statements misses a SELECT if the next Parse of its pipeline fails.
                    new Call("counters", round % 2),
                    round % 4 == 1 ? new Call("missing", 1) : new Call("ratios", round % 4)))
            .toList();

    private static Postgres postgres;

    private record Call(String table, int value) {
        String sql() {
            return STATEMENTS.get(table);
        }
    }

    /** The counts of a statement, with the bytes of each column and the errors of each SQLSTATE. */
    private record Counts(long calls, long emptyCalls, long rows, Map<String, Long> columns, Map<String, Long> errors) {
        static Counts of(StatementRow row) {
            return new Counts(
                    row.calls(),
                    row.emptyCalls(),
                    row.rows(),
                    row.columns().stream().collect(toMap(StatementRow.Column::name, StatementRow.Column::bytes)),
                    row.errors().stream().collect(toMap(StatementRow.Failure::sqlstate, StatementRow.Failure::count)));
        }

        /** An outcome has {@code rows}, a {@code sqlstate} or neither. */
        static Counts of(List<Map<String, Object>> outcomes) {
            long empty = 0;
            long rows = 0;
            Map<String, Long> columns = new HashMap<>();
            Map<String, Long> errors = new HashMap<>();
            for (Map<String, Object> outcome : outcomes) {
                if (outcome.get("sqlstate") instanceof String sqlstate) {
                    errors.merge(sqlstate, 1L, Long::sum);
                } else if (outcome.get("rows") instanceof List<?> found) {
                    empty += found.isEmpty() ? 1 : 0;
                    rows += found.size();
                    found.forEach(row -> ((Map<?, ?>) row).forEach((name, value) -> {
                        if (value instanceof String text) {
                            columns.merge((String) name, (long) text.getBytes(UTF_8).length, Long::sum);
                        }
                    }));
                }
            }
            return new Counts(outcomes.size(), empty, rows, columns, errors);
        }
    }

    @BeforeAll
    static void startServer() throws Exception {
        postgres = new Postgres("shared_preload_libraries = pg_stat_statements");
        postgres.sql("""
                create extension pg_stat_statements;
                create table docs as select id, 'Größe ' || id as title, repeat('x', id * id * 10) as body,
                    case when id % 3 = 0 then 'noted' end as note from generate_series(1, 30) id;
                create table jobs as select 1 as id, 'send mail' as task;
                create table counters as select 1 as id, 0 as seen;
                create table ratios as select 1 as id""");
    }

    @AfterAll
    static void stopServer() {
        postgres.close();
    }

    @BeforeEach
    void forgetStatements() throws SQLException {
        postgres.sql("select pg_stat_statements_reset()");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            psycopg_calls.py, simple
            psycopg_calls.py, binary
            psycopg_calls.py, prepared
            psycopg_calls.py, pipeline
            psycopg_calls.py, prepared-pipeline
            pgjdbc, preferQueryMode=simple
            pgjdbc, prepareThreshold=0
            pgjdbc, prepareThreshold=5
            pgjdbc, prepareThreshold=-1
            pgjdbc, batches
            asyncpg_calls.py, unprepared
            asyncpg_calls.py, prepared
            asyncpg_calls.py, batches
            node_postgres_calls.cjs, simple
            node_postgres_calls.cjs, unprepared
            node_postgres_calls.cjs, prepared
            postgres_js_calls.cjs, unprepared
            postgres_js_calls.cjs, prepared
            postgres_js_calls.cjs, pipeline
            postgres_js_calls.cjs, batches
            """)
    void theCountsAreTheClients(String driver, String mode) throws Exception {
        Hush proxy = proxy(postgres.port(), "");
        Tap tap = own(new Tap(proxy.port()));
        assertCalls(proxy, run(driver, mode, tap.port()), mode);
        assertBytes(proxy, tap);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            true, session, asyncpg_calls.py, prepared
            true, transaction, pgjdbc, prepareThreshold=0
            false, session, pgjdbc, batches
            false, transaction, psycopg_calls.py, pipeline
            """)
    void soTheyAreThroughPgBouncer(boolean inFront, String pooling, String driver, String mode) throws Exception {
        String settings = "pool_mode = " + pooling;
        Hush proxy = proxy(
                inFront
                        ? postgres.port()
                        : own(Peer.pgbouncer(postgres.port(), settings)).port(),
                "");
        Tap tap = own(new Tap(proxy.port()));
        int port = inFront ? own(Peer.pgbouncer(tap.port(), settings)).port() : tap.port();
        assertCalls(proxy, run(driver, mode, port), mode);
        assertBytes(proxy, tap);
    }

    @Test
    void theRowsThatPostgresFdwFetchesCountForItsCursorsQuery() throws Exception {
        Hush proxy = proxy(postgres.port(), "");
        Tap tap = own(new Tap(proxy.port()));
        Connection caller = own(Sql.connect(POSTGRES.port()));
        caller.setAutoCommit(false);
        Sql.value(caller, """
                create extension if not exists postgres_fdw;
                create server counted foreign data wrapper postgres_fdw options (%s, fetch_size '7');
                create user mapping for postgres server counted options (user 'postgres');
                create foreign table docs (id int, title text, body text, note text) server counted""".formatted(POSTGRES.link(tap.port())
                .replace(" user=postgres", "")
                .replace(" ", ", ")
                .replaceAll("=([^,]+)", " '$1'")));
        List<Map<String, Object>> outcomes = new ArrayList<>();
        for (int last : new int[] {30, 3, 20}) {
            outcomes.add(outcome(caller, new Call("docs", last)));
        }
        caller.rollback();
        assertThat(outcomes).allMatch(outcome -> outcome.containsKey("rows"));

        // Its DECLARE is a call, and so is each FETCH.
        Counts got = Counts.of(outcomes);
        long calls = serversCount("calls", "^(DECLARE|FETCH)");
        assertThat(counted(proxy, "docs")).isEqualTo(new Counts(calls, 0, got.rows, got.columns, Map.of()));
        assertThat(serversCount("rows", "^FETCH")).isEqualTo(got.rows);
        assertBytes(proxy, tap);
    }

    private static void assertCalls(Hush proxy, List<Map<String, Object>> outcomes, String mode) throws SQLException {
        List<Call> calls = ROUNDS.stream().flatMap(List::stream).toList();
        assertThat(outcomes).hasSameSizeAs(calls);
        for (String table : STATEMENTS.keySet()) {
            Counts counted = counted(proxy, table);
            assertThat(counted)
                    .as(table)
                    .isEqualTo(Counts.of(IntStream.range(0, calls.size())
                            .filter(i -> calls.get(i).table.equals(table))
                            .mapToObj(outcomes::get)
                            .toList()));
            // The server leaves out the calls that fail, and counts the rows that an UPDATE changes.
            long failed =
                    counted.errors.values().stream().mapToLong(Long::longValue).sum();
            assertThat(counted.calls - failed).as(table).isEqualTo(serversCount("calls", table));
            // Before version 16, it counts only the last batch of a portal's rows.
            if (!table.equals("counters")
                    && (!mode.equals("batches") || postgres.version().compareTo("16") > 0)) {
                assertThat(counted.rows).as(table).isEqualTo(serversCount("rows", table));
            }
        }
    }

    /** A pooler may still be resetting its session, so this waits. */
    private static void assertBytes(Hush proxy, Tap tap) {
        await().untilAsserted(() -> {
            TrafficReport report = proxy.program().traffic();
            List<StatementRow> rows = report.statements().rows();
            Parts parts =
                    rows.stream().map(StatementRow::parts).reduce(Parts::plus).orElseThrow();
            long answers = tap.received("DTtnE123CIsSZ");
            assertThat(report.totals())
                    .isEqualTo(new TrafficReport.Totals(tap.received(), answers, tap.received() - answers, 0, 0));
            assertThat(List.of(parts.values() + parts.rowFraming(), parts.description(), parts.error(), parts.other()))
                    .containsExactly(
                            tap.received("D"), tap.received("Ttn"), tap.received("E"), tap.received("123CIsSZ"));
            assertThat(rows.stream().mapToLong(StatementRow::requestBytes).sum())
                    .isEqualTo(tap.requested());
            assertThat(report.startups().rows().stream()
                            .mapToLong(NamedRow::count)
                            .sum())
                    .isEqualTo(tap.sessions());
        });
    }

    private static Counts counted(Hush proxy, String table) {
        List<StatementRow> rows = proxy.program().traffic().statements().rows().stream()
                .filter(row -> row.statement().contains(table))
                .toList();
        assertThat(rows).as(table).hasSize(1);
        return Counts.of(rows.get(0));
    }

    private static long serversCount(String column, String regex) throws SQLException {
        return Long.parseLong(postgres.sql(
                "select coalesce(sum(%s), 0) from pg_stat_statements where query ~ '%s'".formatted(column, regex)));
    }

    /** The outcome of each call of the rounds. */
    private List<Map<String, Object>> run(String driver, String mode, int port) throws Exception {
        List<Map<String, Object>> outcomes = new ArrayList<>();
        if (driver.equals("pgjdbc")) {
            // It reads in batches only in a transaction.
            boolean batches = mode.equals("batches");
            try (Connection connection = Sql.connect(port, batches ? "defaultRowFetchSize=7" : mode)) {
                connection.setAutoCommit(!batches);
                for (Call call : ROUNDS.stream().flatMap(List::stream).toList()) {
                    outcomes.add(outcome(connection, call));
                    if (batches) {
                        connection.commit();
                    }
                }
            }
            return outcomes;
        }
        String rounds = JSON.std.asString(ROUNDS.stream()
                .map(calls -> calls.stream()
                        .map(call -> Map.of("sql", call.sql(), "value", call.value))
                        .toList())
                .toList());
        for (String line : script(driver, Sql.libpq(port, false), mode, rounds)
                .succeed()
                .lines()
                .toList()) {
            outcomes.add(JSON.std.mapFrom(line));
        }
        return outcomes;
    }

    private static Map<String, Object> outcome(Connection connection, Call call) {
        try (PreparedStatement statement =
                connection.prepareStatement(call.sql().replace("$1", "?"))) {
            statement.setInt(1, call.value);
            if (!statement.execute()) {
                return Map.of();
            }
            List<Map<String, String>> rows = new ArrayList<>();
            for (ResultSet result = statement.getResultSet(); result.next(); ) {
                Map<String, String> row = new HashMap<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.put(result.getMetaData().getColumnLabel(i), result.getString(i));
                }
                rows.add(row);
            }
            return Map.of("rows", rows);
        } catch (SQLException failure) {
            return Map.of("sqlstate", failure.getSQLState());
        }
    }
}
