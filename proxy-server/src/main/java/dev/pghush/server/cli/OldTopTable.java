package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The largest sites of a report, as text. */
final class OldTopTable {
    private OldTopTable() {}

    /** The table of at most so many sites. */
    static String of(Offenders report, int limit) {
        return of(report, limit, "NOW", site -> Figures.bytes(site.sum(OffenderRow::recentBytesPerSecond)) + "/s");
    }

    /** The same with another column in the place of the present rate, for notices that lie in the past. */
    static String of(Offenders report, int limit, String heading, Function<SiteRows, String> cell) {
        boolean observing = report.mode().equals("observe");
        Table table = new Table(
                "lrrrrrrr",
                "FUNCTION",
                "NOTICES",
                "BYTES",
                "SHARE",
                observing ? "WOULD CUT" : "CUT",
                heading,
                "GB/MONTH*",
                "COST*");
        for (SiteRows site : SiteRows.of(report).stream().limit(limit).toList()) {
            long bytes = site.sum(OffenderRow::bytes);
            table.row(
                    site.place(),
                    String.valueOf(site.sum(OffenderRow::notices)),
                    Figures.bytes(bytes),
                    percent(bytes, report.upstreamBytes()),
                    percent(site.sum(observing ? OffenderRow::suppressibleBytes : OffenderRow::suppressedBytes), bytes),
                    cell.apply(site),
                    String.format(Locale.ROOT, "%.1f", site.realSum(OffenderRow::projectedMonthlyGb)),
                    String.format(Locale.ROOT, "%.2f", site.realSum(OffenderRow::projectedMonthlyCost)));
            remarks(site).forEach(remark -> table.remark(Printable.of(remark)));
        }
        return table.toString();
    }

    /** The lines under a site's row: its template, whose it is, and its statement if it has no function. */
    static List<String> remarks(SiteRows site) {
        OffenderRow largest = site.largest();
        int others = site.rows().size() - 1;
        List<String> routes = site.routes();
        List<String> remarks = new ArrayList<>();
        remarks.add(largest.severity().toUpperCase(Locale.ROOT) + ": " + largest.template());
        remarks.add(AdminCommand.who(largest.user(), largest.database(), largest.application())
                + (others == 0 ? "" : " and " + Figures.counted(others, "other"))
                + (largest.caller().isEmpty() ? "" : ", called by " + largest.caller())
                + (routes.equals(List.of(SessionIdentity.DEFAULT_ROUTE))
                        ? ""
                        : ", on " + (routes.size() > 4 ? routes.size() + " routes" : String.join(", ", routes))));
        if (largest.function().isEmpty() && !largest.statement().isEmpty()) {
            remarks.add("in: " + largest.statement());
        }
        return remarks;
    }

    /** The footnote of the projected columns. */
    static String projection(Offenders report) {
        return "* Projected from the time so far, at " + report.costPerGb() + " a GB.";
    }

    static String percent(long part, long whole) {
        return String.format(Locale.ROOT, "%.1f%%", 100.0 * part / Math.max(1, whole));
    }
}
