package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.Finding;
import dev.pghush.server.report.Statements;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each finding is proved: its advice is followed, and the bytes that are then no longer sent are compared with its saving. */
@Tag("any-server")
class FindingsIT extends Rig {
    private static final String WIDE_ROW =
            "select id, customer_name, shipping_street, shipping_city, ordered_at, total_cents from orders where id = ";

    private interface Work {
        void through(int port) throws Exception;
    }

    @BeforeAll
    static void createTables() throws SQLException {
        POSTGRES.sql("""
                create schema findings;
                alter role postgres set search_path = findings, public;
                create table findings.docs as select id, 'title ' || id as title, repeat(md5(id::text), 120) as body,
                  repeat(md5(id::text), 20) as summary, repeat(md5(id::text), 60)::bytea as image from generate_series(1, 100) id;
                create table findings.orders as select id, 'Customer ' || id as customer_name, 'Street' as shipping_street, 'City' as shipping_city,
                  now() as ordered_at, id * 100 as total_cents from generate_series(1, 1000) id;
                create table findings.seen (id int primary key);
                create table findings.audited (id int);
                create function findings.audit() returns trigger language plpgsql as $$ begin raise notice 'saved %', new.id; return new; end $$;
                create trigger t before insert on findings.audited for each row execute function findings.audit()""");
    }

    @AfterAll
    static void dropTables() throws SQLException {
        POSTGRES.sql("alter role postgres reset search_path; drop schema findings cascade");
    }

    @Test
    void leavingOutWideColumnsSavesTheirBytes() throws Exception {
        List<Finding> findings = prove(
                "wide-column",
                repeat(5, "select id, title, body, summary from docs"),
                repeat(5, "select id, title from docs"));
        assertThat(findings)
                .extracting(Finding::text)
                .satisfiesExactly(
                        first -> assertThat(first).contains("\"body\" is 85%", "3.8 kB a row"),
                        second -> assertThat(second).contains("\"summary\""));
    }

    @Test
    void aByteaInBinaryIsHalfAsLarge() throws Exception {
        Function<String, Work> images = parameter -> port -> {
            try (Connection connection = Sql.connect(port, parameter);
                    PreparedStatement query = connection.prepareStatement("select image from docs")) {
                query.executeQuery().close();
            }
        };
        assertThat(prove("wide-column", images.apply("binaryTransfer=false"), images.apply("prepareThreshold=-1"))
                        .get(0)
                        .text())
                .contains("binary")
                .doesNotContain("Leave it out");
    }

    @Test
    void listeningSavesTheEmptyPolls() throws Exception {
        String poll = "select * from orders where total_cents < 0";
        prove("empty-polling", repeat(500, poll), repeat(1, "listen orders; " + poll));
    }

    @Test
    void preparingOnceSavesTheDescriptions() throws Exception {
        prove(
                "repeated-description",
                lookups("prepareThreshold=0"),
                lookups("prepareThreshold=1&binaryTransfer=false"));
    }

    @Test
    void keepingConnectionsSavesTheStartUpsAndWhatPreparesASessionButNotTheRequestsOwnQuery() throws Exception {
        String setUp = "select oid, typname from pg_type where oid < 30";
        String own = "select summary from docs where id = ";
        prove(
                "connection-churn",
                port -> {
                    for (int request = 1; request <= 60; request++) {
                        try (Wire client = Wire.login(port)) {
                            client.query(setUp);
                            client.query(own + request);
                        }
                    }
                },
                port -> {
                    Wire client = login(port);
                    client.query(setUp);
                    for (int request = 1; request <= 60; request++) {
                        client.query(own + request);
                    }
                });
    }

    @Test
    void theRuleOfASteadyNoticeSavesItsBytes() throws Exception {
        Work saves = repeat(300, "insert into audited values (1)");
        Hush before = proxy("");
        saves.through(before.port());
        Finding finding = statements(before).findings().get(0);
        String rule = (String) offenders(before).get(0).get("suggested_rule");
        assertThat(finding.kind()).isEqualTo("steady-notices");
        assertThat(finding.text()).contains("audit:1");
        assertThat(pghush("suggest", "--admin", before.admin().address()).out())
                .contains(finding.text().replaceFirst(".*add the rule ([^,]+),.*", "$1"));

        Hush after = proxy("rules = [" + rule + "]");
        saves.through(after.port());
        assertThat(delivered(before) - delivered(after)).isCloseTo(finding.savingBytes(), withinPercentage(5));
        assertThat(statements(after).findings())
                .singleElement()
                .extracting(Finding::text)
                .asString()
                .contains("the server still sends them");
    }

    @Test
    void onConflictSavesTheErrors() throws Exception {
        String insert = "insert into seen values (1)";
        // An error takes the place of the command's tag, which the saving does not subtract.
        assertThat(prove("repeated-error", 10, repeat(300, insert), repeat(300, insert + " on conflict do nothing"))
                        .get(0)
                        .text())
                .contains("299 times", "23505", "ON CONFLICT");
    }

    @Test
    void aHealthyApplicationGetsNone() throws Exception {
        Hush proxy = proxy("");
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + proxy.port() + "/postgres?user=postgres&sslmode=disable");
        try (HikariDataSource pool = new HikariDataSource(config)) {
            for (int request = 1; request <= 1200; request++) {
                try (Connection connection = pool.getConnection()) {
                    // One lookup in six finds nothing, and now and then an insert fails.
                    execute(connection, WIDE_ROW + "?", request);
                    execute(connection, "select id, title from docs where id > ? limit 20", request % 80);
                    execute(connection, "update orders set total_cents = total_cents + 1 where id = ?", request);
                    if (request % 20 == 0) {
                        assertThatThrownBy(() -> execute(connection, "select 1 / ?", 0))
                                .isInstanceOf(SQLException.class);
                    }
                }
            }
        }
        repeat(500, "select total_cents from orders where id = 7").through(proxy.port());
        assertThat(statements(proxy).totals().bytes()).isGreaterThan(500_000);
        assertThat(statements(proxy).findings()).isEmpty();
    }

    @Test
    void aFloodIsLeftToTop() throws Exception {
        Hush proxy = proxy("");
        repeat(60, "select flood(200)").through(proxy.port());
        assertThat(statements(proxy).findings()).isEmpty();
        assertThat(pghush("traffic", "--admin", proxy.admin().address()).out())
                .contains("`pghush top`", "notices from: flood:4");
    }

    private List<Finding> prove(String kind, Work wasteful, Work mended) throws Exception {
        return prove(kind, 5, wasteful, mended);
    }

    private List<Finding> prove(String kind, int percent, Work wasteful, Work mended) throws Exception {
        Hush before = proxy("");
        Hush after = proxy("");
        wasteful.through(before.port());
        mended.through(after.port());
        List<Finding> findings = statements(before).findings();
        assertThat(findings).extracting(Finding::kind).containsOnly(kind);
        assertThat(delivered(before) - delivered(after))
                .isCloseTo(findings.stream().mapToLong(Finding::savingBytes).sum(), withinPercentage(percent));
        assertThat(statements(after).findings()).isEmpty();
        return findings;
    }

    private Work repeat(int times, String sql) {
        return port -> {
            Wire client = login(port);
            for (int i = 0; i < times; i++) {
                client.query(sql);
            }
        };
    }

    private static Work lookups(String parameters) {
        return port -> {
            try (Connection connection = Sql.connect(port, parameters)) {
                for (int id = 1; id <= 500; id++) {
                    execute(connection, WIDE_ROW + "?", id);
                }
            }
        };
    }

    private static void execute(Connection connection, String sql, int value) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            statement.setInt(1, value);
            statement.execute();
        }
    }

    private static Statements statements(Hush proxy) throws IOException {
        return proxy.admin().get("/api/statements", Statements.class);
    }

    private static long delivered(Hush proxy) throws IOException {
        return proxy.admin().metric("pghush_downstream_sent_bytes_total");
    }
}
