package dev.pghush.lab;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Statements;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code traffic}, {@code /api/statements} and the statements' metrics. */
@Tag("any-server")
class TrafficReportIT extends Rig {
    private static final String DOCS = "select repeat('secret', 500) as body, 1 as id /*route='%2Fdocs'*/";

    @Test
    void replicasAndRoutesAreMergedAndTheTotalIsThatOfTheMetrics() throws Exception {
        String routes = "routes = [{ name = a, listen.address = 0 }, { name = b, listen.address = \"127.0.0.2:0\" }]\n";
        Hush one = proxy(routes);
        Hush two = proxy(routes + "admin.peers = [\"" + one.admin().address() + "\"]");
        for (Hush replica : List.of(one, two)) {
            login(replica.port("a"), "application_name", "web").query(DOCS);
            login(replica.port("a"), "application_name", "cron").query("select generate_series(1, 9)");
        }
        own(new Wire(new Socket("127.0.0.2", one.port("b"))))
                .send(Wire.startup(0, "application_name", "web"))
                .ready()
                .query(DOCS);

        Statements all = get(two, "");
        assertThat(all.statements())
                .extracting(Statements.Entry::route, Statements.Entry::application, Statements.Entry::calls)
                .containsExactly(tuple("a", "web", 2L), tuple("b", "web", 1L), tuple("a", "cron", 2L));
        assertThat(all.statements().get(0).columns().get(0)).isEqualTo(new StatementRow.Column("body", 6000, false));
        assertThat(all.totals().bytes())
                .isEqualTo(one.admin().metric("pghush_upstream_received_bytes_total")
                        + two.admin().metric("pghush_upstream_received_bytes_total"))
                .isEqualTo(all.applications().stream()
                        .mapToLong(Statements.Application::bytes)
                        .sum());
        Map.of(
                        "?q=BODY+/docs",
                        2,
                        "?route=b",
                        1,
                        "?application=cron",
                        1,
                        "?peers=false",
                        2,
                        "?id=" + all.statements().get(0).id(),
                        2,
                        "?q=secret",
                        0)
                .forEach((query, found) ->
                        assertThat(get(two, query).total()).as(query).isEqualTo(found));
        assertThat(get(two, "?sort=rows&limit=1").statements())
                .extracting(Statements.Entry::rows)
                .containsExactly(18L);
        assertThat(one.admin()
                        .metric(
                                "pghush_statement_bytes_total",
                                "route=\"b\"",
                                all.statements().get(0).id()))
                .isEqualTo(all.statements().get(1).bytes());
        assertThat(one.admin().get("/metrics") + log()).doesNotContain("repeat(", "body", "secret");

        String admin = two.admin().address();
        assertThat(Json.read(
                                Statements.class,
                                pghush("traffic", "--json", "--admin", admin).out())
                        .statements())
                .isEqualTo(all.statements());
        assertThat(pghush("traffic", "--admin", admin).out())
                .contains("through 2 replicas", "select repeat(?, ?) as body", "route=/docs", "(web) on b");
        assertThat(pghush("traffic", "--by", "column", "--limit", "1", "--admin", admin)
                        .out())
                .containsPattern("6.0 kB .* body\n")
                .doesNotContain("on b");
        assertThat(pghush("traffic", "--by", "application", "--admin", admin).out())
                .containsPattern(" 2 +\\d+ B +2 +postgres@postgres \\(cron\\)");
        for (String command : List.of("top", "sessions")) {
            assertThat(pghush(command, "--admin", admin).out())
                    .contains(Figures.bytes(all.totals().bytes()), "`pghush traffic`");
        }
    }

    @Test
    void theReportBlamesNoInnocentColumnCallerOrInsertAndShowsNoMisquotedPassword() throws Exception {
        Hush proxy = proxy("");
        Wire session = login(proxy.port());
        session.query("alter user visitor with password \"secret\"");
        session.query("create temp table seen (id int primary key, a_long_name text, a_longer_name text)");
        for (int i = 0; i < 200; i++) {
            session.query("select 'a' as name, repeat('b', 600) as name /*job='" + (i < 197 ? "hot" : i) + "'*/");
            session.query("insert into seen values (1) on conflict do nothing returning *");
        }

        Statements all = get(proxy, "");
        assertThat(all.statements().get(0).columns())
                .extracting(StatementRow.Column::name)
                .containsExactly("name (column 2)", "name (column 1)");
        assertThat(all.statements().get(0).callers()).containsExactly(Map.of("job", "hot"));
        assertThat(all.findings()).noneMatch(finding -> finding.kind().equals("empty-polling"));
        assertThat(all.statements()).extracting(Statements.Entry::statement).contains("alter user ...");
    }

    @Test
    void aStatementWithManyRowsIsPointedOutAlthoughItIsNoFinding() throws Exception {
        Hush proxy = proxy("");
        login(proxy.port()).query("select generate_series(1, 3000)");
        assertThat(pghush("traffic", "--admin", proxy.admin().address()).out())
                .containsIgnoringWhitespaces("There are no findings", "at 3000 rows a call");
    }

    @Test
    void whatCouldNotBeSeenIsSaidAndFailsTheCommand() throws Exception {
        Hush counting = proxy("");
        Hush blind = proxy("traffic.enabled = false");
        login(counting.port()).query("select 1");
        login(blind.port()).query(DOCS);
        assertThat(pghush("traffic", "--admin", blind.admin().address()))
                .matches(run -> run.status() == 1 && run.err().contains("traffic.enabled = true"));

        Printed both = pghush(
                "traffic",
                "--json",
                "--admin",
                counting.admin().address() + "," + blind.admin().address());
        assertThat(both.status()).isOne();
        assertThat(both.err()).contains("Left out", "traffic.enabled = false");
        assertThat(Json.read(Statements.class, both.out()).totals().unlistedBytes())
                .isEqualTo(blind.admin().metric("pghush_upstream_received_bytes_total"));
        assertThat(pghush("traffic", "--admin", counting.admin().address() + ",127.0.0.1:" + Machine.freePort())
                        .status())
                .isOne();
    }

    @Test
    void aLargeStatementGetsASeriesAlthoughItBeganLateAndNoSeriesFalls() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        Map<String, Double> before = new HashMap<>();
        for (int round = 0; round < 4; round++) {
            for (int i = 0; i < 700; i++) {
                client.query("select repeat('x', %d) as c%d".formatted(round, i + 500 * round));
            }
            List<String> series = proxy.admin()
                    .get("/metrics")
                    .lines()
                    .filter(line -> line.startsWith("pghush_statement_bytes_total"))
                    .toList();
            assertThat(series).hasSizeBetween(50, 100);
            Map<String, Double> now = series.stream()
                    .collect(toMap(line -> line.split(" ", -1)[0], line -> Double.valueOf(line.split(" ", -1)[1])));
            before.forEach(
                    (name, value) -> assertThat(now.getOrDefault(name, value)).isGreaterThanOrEqualTo(value));
            before = now;
        }
        client.query(DOCS);
        Statements.Entry late = get(proxy, "").statements().get(0);
        assertThat(proxy.admin().metric("pghush_statement_bytes_total", late.id()))
                .isEqualTo(late.bytes())
                .isGreaterThan(3000);
        assertThat(proxy.admin().metric("pghush_statement_calls_total", late.id()))
                .isOne();
        assertThat(pghush("traffic", "--admin", proxy.admin().address()).out()).contains("3.1 kB+", "may be too low");
    }

    @Test
    void aNameCannotReachTheTerminalAsAnEscape() throws Exception {
        Hush proxy = proxy("");
        login(proxy.port()).query("select 1 as id, repeat('x', 90000) as \"a\033[2J\nb\"");
        for (String by : List.of("statement", "column")) {
            assertThat(pghush("traffic", "--by", by, "--admin", proxy.admin().address())
                            .out())
                    .contains("a\\u001b[2J\\nb")
                    .doesNotContain("\033");
        }
    }

    private static Statements get(Hush proxy, String query) {
        try {
            return proxy.admin().get("/api/statements" + query, Statements.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
