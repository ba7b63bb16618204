package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** The largest sites of a report, as text. */
final class TopTable {
    private TopTable() {}

    /** The table of at most so many sites. */
    static Table of(Report report, int limit) {
        return of(
                report,
                limit,
                "NOW",
                site -> Figures.bytes(Math.round(site.counts().recentBytesPerSecond())) + "/s");
    }

    /** The same with another column in the place of the present rate, for notices that lie in the past. */
    static Table of(Report report, int limit, String heading, Function<SiteSum, String> cell) {
        boolean observing = report.observing();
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
        for (SiteSum site : report.sites().stream().limit(limit).toList()) {
            SiteRow.Counts counts = site.counts();
            table.row(Stream.concat(
                            Stream.of(
                                    place(site),
                                    String.valueOf(counts.notices()),
                                    Figures.bytes(counts.bytes()),
                                    percent(counts.bytes(), report.upstreamBytes()),
                                    percent(
                                            observing ? counts.suppressibleBytes() : counts.suppressedBytes(),
                                            counts.bytes()),
                                    cell.apply(site)),
                            monthly(counts.monthlyGb(), report.costPerGb()))
                    .toArray(String[]::new));
            remarks(site).forEach(remark -> table.remark(Printable.of(remark)));
        }
        return table;
    }

    /** The site, safe to print. */
    static String place(SiteSum site) {
        return site.site().place().isEmpty() ? "-" : Printable.of(site.site().place());
    }

    /** The lines under a site's row: its template, whose it is, and its statement if it has no function. */
    private static List<String> remarks(SiteSum site) {
        SiteRow sum = site.sum();
        int others = site.rows().size() - 1;
        List<String> routes = sum.routes();
        List<String> remarks = new ArrayList<>();
        remarks.add(sum.site().severity().toUpperCase(Locale.ROOT) + ": "
                + sum.site().shownTemplate());
        remarks.add(AdminCommand.who(sum.user(), sum.database(), sum.application())
                + (others == 0 ? "" : " and " + Figures.counted(others, "other"))
                + (sum.caller().isEmpty() ? "" : ", called by " + sum.caller())
                + (routes.equals(List.of(SessionIdentity.DEFAULT_ROUTE))
                        ? ""
                        : ", on " + (routes.size() > 4 ? routes.size() + " routes" : String.join(", ", routes))));
        if (sum.site().function().isEmpty() && !sum.statement().isEmpty()) {
            remarks.add("in: " + sum.statement());
        }
        return remarks;
    }

    /** What the table's figures leave out, and what its projection rests on. */
    static String footnotes(Report report) {
        String forgotten = report.unlistedBytes() == 0
                ? ""
                : "Small rows were forgotten: each user, database and application of a site may lack up to %s.\n"
                        .formatted(Figures.bytes(report.unlistedBytes()));
        return forgotten + "What is cut is not the net saving: summaries and replays add some bytes back.\n* "
                + projection(report);
    }

    /** What the projections of a report rest on. */
    static String projection(Report report) {
        long seconds = report.span().toSeconds();
        long needed = SiteRow.PROJECTED_AFTER.toSeconds();
        if (seconds < needed) {
            return "No projection from %d s of traffic. It takes %d s.".formatted(seconds, needed);
        }
        long young = report.replicas().stream()
                .filter(each -> each.uptimeMillis() < 1000 * needed)
                .count();
        return "Projected from %s, at %s a GB.%s"
                .formatted(
                        report.replicas().size() > 1
                                ? "each replica's time so far, up to " + seconds + " s"
                                : seconds + " s of traffic",
                        report.costPerGb(),
                        young == 0
                                ? ""
                                : " It lacks %s of under %d s.".formatted(Figures.counted(young, "replica"), needed));
    }

    /** A projection in GB and its cost, as two cells. */
    static Stream<String> monthly(double gb, double costPerGb) {
        return gb > 0
                ? Stream.of(String.format(Locale.ROOT, "%.1f", gb), String.format(Locale.ROOT, "%.2f", gb * costPerGb))
                : Stream.of("-", "-");
    }

    /** A sentence that leads on to the statements if the notices are the smaller part of the traffic, or else nothing. */
    static String pointer(long upstreamBytes, long noticeBytes) {
        return 2 * noticeBytes >= upstreamBytes
                ? ""
                : "Most of the traffic is not notices. `pghush traffic` shows where those %s go.\n"
                        .formatted(Figures.bytes(upstreamBytes - noticeBytes));
    }

    static String percent(long part, long whole) {
        return String.format(Locale.ROOT, "%.1f%%", 100.0 * part / Math.max(1, whole));
    }
}
