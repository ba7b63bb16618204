package dev.pghush.server.cli;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.traffic.Parts;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.report.Breakdown;
import dev.pghush.server.report.Finding;
import dev.pghush.server.report.ShortSql;
import dev.pghush.server.report.StatementSearch;
import dev.pghush.server.report.Statements;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Where the bytes went, for people: the split, the findings, and the largest statements, columns or applications. */
final class TrafficDocument {
    /** What the table lists. */
    enum By {
        STATEMENT,
        COLUMN,
        APPLICATION;

        /** The shell's completion offers this. */
        @Override
        public String toString() {
            return Words.of(this);
        }
    }

    private static final int MAX_FINDINGS = 5;
    private static final int MANY_ROWS = 100;

    private final Statements all;
    private final long bytes;
    private final Document document = new Document();

    private TrafficDocument(Statements all) {
        this.all = all;
        bytes = all.totals().bytes();
    }

    /** The report of a proxy that runs, with so many rows in its table. */
    static Document of(Breakdown breakdown, By by, int limit) {
        return of(breakdown, by, limit, "`pghush top` names the lines that raise them.");
    }

    /** The report of a command's run, whose proxy has ended. The table of its notices must follow. */
    static Document ofRun(Breakdown breakdown, int limit) {
        return of(breakdown, By.STATEMENT, limit, "The last table names the lines that raise them.");
    }

    private static Document of(Breakdown breakdown, By by, int limit, String whereSitesAre) {
        TrafficDocument traffic =
                new TrafficDocument(Statements.of(breakdown, StatementSearch.largest(Integer.MAX_VALUE)));
        Document document = traffic.document;
        breakdown
                .unseen()
                .forEach(each -> document.paragraph("Left out " + each.address() + ": " + each.reason() + "."));
        if (traffic.bytes == 0) {
            return document.paragraph("No traffic yet. Connect a client through the proxy.");
        }
        traffic.split();
        traffic.findings(whereSitesAre);
        document.table(
                switch (by) {
                    case STATEMENT -> traffic.statements(limit);
                    case COLUMN -> traffic.columns(limit);
                    case APPLICATION -> traffic.applications(limit);
                });
        traffic.channels();
        if (traffic.all.statements().stream().anyMatch(each -> each.errorBytes() > 0)) {
            document.paragraph(
                    "The tables have let small statements go. A size with a + may be too low, since that statement may have been among them.");
        }
        return document.paragraph("* " + TopTable.projection(breakdown.notices()));
    }

    private void split() {
        TrafficReport.Totals totals = all.totals();
        Parts parts = all.parts();
        String kinds = Stream.of(
                        Map.entry("values", parts.values()),
                        Map.entry("row framing", parts.rowFraming()),
                        Map.entry("descriptions", parts.description()),
                        Map.entry("COPY", parts.copy()),
                        Map.entry("notices", parts.notice()),
                        Map.entry("errors", parts.error()),
                        Map.entry("other messages", parts.other()))
                .filter(part -> part.getValue() > 0)
                .sorted(comparingLong(part -> -part.getValue()))
                .map(part -> part.getKey() + " " + share(part.getValue()))
                .collect(joining(", "));
        document.paragraph(
                "The database sent %s in %d s%s%s. Statements took %s%s, start-up %s, and the time between statements %s; %s is unlisted."
                        .formatted(
                                Figures.bytes(bytes),
                                Math.max(1, all.uptimeSeconds()),
                                all.replicas().size() > 1
                                        ? " through " + all.replicas().size() + " replicas"
                                        : "",
                                monthly(all.projectedMonthlyGb()),
                                share(totals.statementBytes()),
                                kinds.isEmpty() ? "" : " (" + kinds + ")",
                                share(totals.startupBytes()),
                                share(totals.betweenStatementsBytes()),
                                share(totals.unlistedBytes())));
    }

    private void findings(String whereSitesAre) {
        for (Finding finding : all.findings().stream().limit(MAX_FINDINGS).toList()) {
            document.paragraph(
                    "[%s] Save about %s, %s of the traffic%s, in %s. %s"
                            .formatted(
                                    finding.kind(),
                                    Figures.bytes(finding.savingBytes()),
                                    share(finding.savingBytes()),
                                    monthly(finding.projectedMonthlyGb()),
                                    AdminCommand.who(finding.user(), finding.database(), finding.application()),
                                    finding.text()),
                    ShortSql.of(finding.statement()));
        }
        if (all.findings().size() > MAX_FINDINGS) {
            document.paragraph("The JSON and the page have "
                    + Figures.counted(all.findings().size() - MAX_FINDINGS, "smaller finding") + ".");
        }
        if (2 * all.parts().notice() > bytes) {
            document.paragraph("Most of the traffic is notices. " + whereSitesAre);
        } else if (all.findings().isEmpty()) {
            document.paragraph("There are no findings: no known kind of waste is large enough to act on." + manyRows());
        }
    }

    /** The wire cannot show that rows go unused, so this is no finding. But the report must not read as an all-clear. */
    private String manyRows() {
        return all.statements().stream()
                .limit(1)
                .filter(largest ->
                        2 * largest.bytes() > bytes && largest.rows() >= MANY_ROWS * Math.max(1, largest.calls()))
                .map(largest ->
                        " But the largest statement is %s of the traffic, at %d rows a call. If your code counts or filters them, let the database do that."
                                .formatted(share(largest.bytes()), largest.rows() / Math.max(1, largest.calls())))
                .collect(joining());
    }

    private Table statements(int limit) {
        Table table = new Table("rrrrrrl", "BYTES", "SHARE", "GB/MONTH*", "COST*", "CALLS", "ROWS", "STATEMENT");
        for (Statements.Entry each : all.statements().stream().limit(limit).toList()) {
            row(
                    table,
                    each.bytes(),
                    each.errorBytes() > 0,
                    each.projectedMonthlyGb(),
                    each.calls(),
                    each.rows(),
                    sql(each));
            remark(
                    table,
                    "columns",
                    each.columns().stream()
                            .limit(3)
                            .map(column -> column.name() + " " + TopTable.percent(column.bytes(), each.bytes())));
            remark(
                    table,
                    "notices from",
                    each.sites().stream().map(Statements.NoticeSite::site).filter(site -> !site.isEmpty()));
            remark(table, "errors", each.errors().stream().map(error -> error.count() + " of " + error.sqlstate()));
            origin(table, each);
        }
        return table;
    }

    private Table columns(int limit) {
        Table table = new Table("rrrrrl", "BYTES", "SHARE", "GB/MONTH*", "COST*", "A ROW", "COLUMN");
        all.statements().stream()
                .flatMap(each -> each.columns().stream().map(column -> Map.entry(column, each)))
                .sorted(comparingLong(pair -> -pair.getKey().bytes()))
                .limit(limit)
                .forEach(pair -> {
                    long size = pair.getKey().bytes();
                    Statements.Entry of = pair.getValue();
                    row(
                            table,
                            size,
                            of.errorBytes() > 0,
                            of.projectedMonthlyGb() * size / of.bytes(),
                            Figures.bytes(size / Math.max(1, of.rows())),
                            pair.getKey().name());
                    remark(table, "in", Stream.of(sql(of)));
                    origin(table, of);
                });
        return table;
    }

    private Table applications(int limit) {
        Table table = new Table(
                "rrrrrrrl", "BYTES", "SHARE", "GB/MONTH*", "COST*", "SESSIONS", "START-UP", "CALLS", "APPLICATION");
        all.applications().stream()
                .limit(limit)
                .forEach(each -> row(
                        table,
                        each.bytes(),
                        all.totals().unlistedBytes() > 0,
                        each.projectedMonthlyGb(),
                        each.sessions(),
                        Figures.bytes(each.startupBytes()),
                        each.calls(),
                        who(each.route(), each.user(), each.database(), each.application())));
        return table;
    }

    private void channels() {
        if (!all.channels().isEmpty()) {
            document.paragraph(all.channels().stream()
                    .limit(3)
                    .map(each -> "%s, %s in %s"
                            .formatted(
                                    Printable.quoted(each.name()),
                                    Figures.bytes(each.bytes()),
                                    Figures.counted(each.count(), "notification")))
                    .collect(joining("; ", "The largest channels of NOTIFY: ", ".")));
        }
    }

    private void row(Table table, long size, boolean atLeast, double monthlyGb, Object... more) {
        table.row(Stream.of(
                        Stream.of(Figures.bytes(size) + (atLeast ? "+" : ""), share(size)),
                        TopTable.monthly(monthlyGb, all.costPerGb()),
                        Stream.of(more).map(String::valueOf))
                .flatMap(cells -> cells)
                .map(Printable::of)
                .toArray(String[]::new));
    }

    private static void origin(Table table, Statements.Entry of) {
        remark(
                table,
                "called by",
                of.callers().stream()
                        .map(tags -> new TreeMap<>(tags)
                                .entrySet().stream().map(Object::toString).collect(joining(" "))));
        table.remark(Printable.of(who(of.route(), of.user(), of.database(), of.application()) + ", id " + of.id()));
    }

    private static void remark(Table table, String label, Stream<String> items) {
        String list = items.collect(joining(", "));
        if (!list.isEmpty()) {
            table.remark(label + ": " + Printable.of(list));
        }
    }

    private static String sql(Statements.Entry of) {
        return of.statement().isEmpty() ? "(no SQL)" : ShortSql.of(of.statement());
    }

    private static String who(String route, String user, String database, String application) {
        return AdminCommand.who(user, database, application)
                + (route.equals(SessionIdentity.DEFAULT_ROUTE) ? "" : " on " + route);
    }

    private String monthly(double gb) {
        return gb == 0
                ? ""
                : String.format(
                        Locale.ROOT,
                        " (%s a month*, at a cost of %.2f)",
                        Figures.bytes((long) (gb * 1e9)),
                        gb * all.costPerGb());
    }

    private String share(long part) {
        return TopTable.percent(part, bytes);
    }
}
