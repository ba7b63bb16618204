package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.server.report.Finding;
import dev.pghush.server.report.Statements;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Real applications with their usual settings: nearly every byte has an owner, and the report begins with the true waste. */
@Tag("clients")
@Tag("any-server")
class TrafficApplicationsIT extends Rig {
    private Hush proxy;
    private Tap tap;
    private String database;

    @BeforeEach
    void makeDatabase() throws Exception {
        proxy = proxy("");
        tap = own(new Tap(proxy.port()));
        database = "application" + proxy.port();
        POSTGRES.sql("create database " + database);
        own(() -> POSTGRES.sql("drop database " + database + " with (force)"));
    }

    @Test
    void djangosAdminFetchesAColumnThatItsListNeverShows() throws Exception {
        django("/admin/auth/document/", 20);

        Statements report = report("Django's admin");
        Statements.Entry first = report.statements().get(0);
        long embeddings = Long.parseLong(sql("select sum(octet_length(embedding::text)) from documents"));
        assertThat(first.statement()).contains("FROM \"documents\"");
        assertThat(first.columns().get(0).name()).isEqualTo("embedding");
        assertThat(report.statements().stream()
                        .flatMap(each -> each.columns().stream())
                        .filter(column -> column.name().equals("embedding"))
                        .mapToLong(StatementRow.Column::bytes)
                        .sum())
                .isEqualTo(embeddings);
        Finding finding = report.findings().get(0);
        assertThat(finding.kind()).isEqualTo("wide-column");
        assertThat(finding.statement()).isEqualTo(first.statement());
        assertThat(finding.text()).contains("embedding");
    }

    @Test
    void djangoConnectsForEachRequest() throws Exception {
        django("/title/", 300);

        Statements report = report("Django's small page");
        assertThat(report.applications())
                .extracting(Statements.Application::sessions)
                .containsExactly((long) tap.sessions());
        assertThat(report.totals().startupBytes()).isGreaterThan(tap.received() / 2);
        assertThat(report.findings().get(0).kind()).isEqualTo("connection-churn");
    }

    @Test
    void anIdleJobQueuePollsAndFindsNothing() throws Exception {
        Map<String, String> target = new HashMap<>(Sql.libpq(tap.port(), false));
        target.put("PGDATABASE", database);
        long emptyPolls =
                Long.parseLong(script("job_queue.cjs", target, "1000").succeed().strip());

        Statements report = report("graphile-worker");
        Statements.Entry first = report.statements().get(0);
        assertThat(first.emptyCalls()).isEqualTo(emptyPolls);
        assertThat(first.rows()).isEqualTo(10);
        assertThat(report.findings().get(0))
                .extracting(Finding::kind, Finding::statement)
                .containsExactly("empty-polling", first.statement());
    }

    /** The site is set up without the proxy. */
    private void django(String page, int times) throws Exception {
        String session = script("django_site.py", Sql.libpq(POSTGRES.port(), false), database, "migrate")
                .succeed()
                .strip();
        sql("""
            insert into documents select id, 'Document ' || id, repeat('Some words. ', 150),
                array(select sin(id + n) from generate_series(1, 768) n) from generate_series(1, 400) id""");
        script("django_site.py", Sql.libpq(tap.port(), false), database, session, page, String.valueOf(times))
                .succeed();
    }

    private String sql(String sql) throws SQLException {
        return Sql.value(POSTGRES.port(), sql, "PGDBNAME=" + database);
    }

    /** The report, once it is known to have all that the clients got, and owners for 99% of that. */
    private Statements report(String workload) throws IOException {
        Statements report = proxy.admin().get("/api/statements?limit=1000", Statements.class);
        double all = tap.received();
        long owned = report.applications().stream()
                        .mapToLong(Statements.Application::bytes)
                        .sum()
                + report.channels().stream().mapToLong(NamedRow::bytes).sum();
        System.out.printf(
                "%s: %.0f bytes, %.2f%% with an owner, %.1f%% in the first statement, %s%n",
                workload,
                all,
                100 * owned / all,
                100 * report.statements().get(0).bytes() / all,
                report.findings().stream()
                        .map(each -> "%s saves %.1f%%".formatted(each.kind(), 100 * each.savingBytes() / all))
                        .toList());
        assertThat(report.totals().bytes()).isEqualTo(tap.received());
        assertThat(owned / all).isBetween(0.99, 1.0);
        return report;
    }
}
