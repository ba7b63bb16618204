package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is counted for whom, on a real server. */
class TrafficCountingIT extends Rig {
    @Test
    void aStatementHasItsCallsColumnsErrorsAndCallers() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port(), "application_name", "shop");
        String sql =
                "select repeat('x', 1000) as body, '\\x0102'::bytea as raw, null as gone, 10 / %d as n where %d > 0 /*route='%%2Fa',traceparent='%d'*/";
        long bytes = 0;
        long asked = 0;
        for (int[] values : new int[][] {{1, 1}, {2, 1}, {1, 0}, {0, 1}}) {
            String query = sql.formatted(values[0], values[1], bytes);
            asked += Frame.query(query).wire().length();
            bytes += client.query(query).stream()
                    .mapToLong(frame -> frame.wire().length())
                    .sum();
        }
        StatementRow row = proxy.program().traffic().statements().rows().get(0);
        assertThat(row.statement())
                .isEqualTo("select repeat(?, ?) as body, ?::bytea as raw, ? as gone, ? / ? as n where ? > ?");
        assertThat(List.of(row.calls(), row.emptyCalls(), row.rows(), row.bytes(), row.requestBytes()))
                .containsExactly(4L, 1L, 2L, bytes, asked);
        assertThat(row.columns())
                .containsExactly(
                        new StatementRow.Column("body", 2000, false),
                        new StatementRow.Column("raw", 12, true),
                        new StatementRow.Column("n", 3, false));
        assertThat(row.errors()).extracting(StatementRow.Failure::sqlstate).containsExactly("22012");
        assertThat(row.callers()).containsExactly(Map.of("route", "/a"));
        assertThat(proxy.admin().metric("pghush_errors_total", "sqlstate=\"22012\""))
                .isEqualTo(1);
        assertThat(proxy.admin().metric("pghush_upstream_message_bytes_total", "application=\"shop\""))
                .isEqualTo(proxy.admin().metric("pghush_upstream_received_bytes_total", ""));
    }

    @Test
    void aStartUpGoesToTheNameThatItsSessionSetsAtOnce() throws Exception {
        Hush proxy = proxy("");
        login(proxy.port()).query("set application_name = billing");
        TrafficReport report = proxy.program().traffic();
        assertThat(report.startups().rows())
                .extracting(NamedRow::name, NamedRow::count, NamedRow::bytes)
                .containsExactly(tuple("billing", 1L, report.totals().startupBytes()));
    }

    @Test
    void channelsThatDifferInNumbersOrUuidsAreOne() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        for (String channel : List.of("job_17", "job_4", "job_" + UUID.nameUUIDFromBytes(new byte[1]))) {
            client.query("listen \"%s\"; notify \"%<s\", 'secret'".formatted(channel));
        }
        TrafficReport report = proxy.program().traffic();
        assertThat(report.channels().rows())
                .extracting(NamedRow::name, NamedRow::count, NamedRow::bytes)
                .containsExactly(tuple("job_?", 3L, report.totals().betweenStatementsBytes()));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " | ", quoteCharacter = '`', textBlock = """
            set standard_conforming_strings = off | select 'a\\' secret \\\\', 1 as plain
            set standard_conforming_strings = on | select 'a\\', ' secret ', 1 as plain
            set client_encoding = SJIS | select E'表', ' secret ', $表$ secret $表$, 1 as plain
            set client_encoding = SJIS | select 'it's secret'
            set client_encoding = SJIS | select 'the dogs' secret cats' toys'
            """)
    void noLiteralIsShownAlsoWhenTheSettingChangesInThePipeline(String setting, String sql) throws Exception {
        Hush proxy = proxy("");
        Frame query = new Frame('Q', new String(sql.getBytes("windows-31j"), ISO_8859_1) + "\0");
        Wire pipelined =
                login(proxy.port()).send(Frame.query(setting), query).ready().ready();
        Wire direct = login(POSTGRES.port()).send(Frame.query(setting)).ready();
        assertThat(error(pipelined.send(query).answer()))
                .isEqualTo(error(direct.send(query).answer()));
        assertThat(proxy.program().traffic().toString() + proxy.admin().get("/api/sessions") + log())
                .contains("select")
                .doesNotContain("secret");
    }

    @Test
    void nothingIsCountedWhenItIsSwitchedOff() throws Exception {
        Hush proxy = proxy("traffic.enabled = false");
        login(proxy.port()).query("select 1");
        assertThat(proxy.program().traffic()).isEqualTo(TrafficReport.NONE);
    }
}
