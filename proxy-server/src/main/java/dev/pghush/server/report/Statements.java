package dev.pghush.server.report;

import static java.util.Comparator.comparingLong;

import dev.pghush.core.internal.traffic.NamedRow;
import dev.pghush.core.internal.traffic.Parts;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The answer of {@code /api/statements}. docs/api.md describes the members.
 *
 * @param parts of the listed statements' bytes. Like the totals, they are not narrowed by a search.
 * @param total how many statements the search found; the list has only those within its offset and limit
 * @param uncounted the replicas that count no statements, and whose bytes are therefore unlisted
 * @param findings of all that was found, the largest saving first
 */
public record Statements(
        TrafficReport.Totals totals,
        Parts parts,
        long uptimeSeconds,
        double costPerGb,
        double projectedMonthlyGb,
        double projectedMonthlyCost,
        int total,
        List<Replica> replicas,
        List<Missing> missing,
        List<Missing> uncounted,
        List<Finding> findings,
        List<Entry> statements,
        List<Application> applications,
        List<NamedRow> channels) {

    /** A {@link StatementRow} as the API shows it. */
    public record Entry(
            String id,
            String statement,
            String route,
            String user,
            String database,
            String application,
            long calls,
            long emptyCalls,
            long rows,
            long bytes,
            long requestBytes,
            long errorBytes,
            double projectedMonthlyGb,
            double projectedMonthlyCost,
            Parts parts,
            List<StatementRow.Column> columns,
            List<StatementRow.Failure> errors,
            List<Map<String, String>> callers,
            List<NoticeSite> sites,
            List<Finding> findings) {
        static Entry of(StatementRow row, Breakdown all) {
            double gb = all.monthlyGb(row);
            return new Entry(
                    row.id(),
                    row.statement(),
                    row.route(),
                    row.user(),
                    row.database(),
                    row.application(),
                    row.calls(),
                    row.emptyCalls(),
                    row.rows(),
                    row.bytes(),
                    row.requestBytes(),
                    row.errorBytes(),
                    gb,
                    gb * all.report.costPerGb(),
                    row.parts(),
                    row.columns(),
                    row.errors(),
                    row.callers(),
                    all.sites(row).stream()
                            .limit(MAX_SITES)
                            .map(each -> new NoticeSite(
                                    each.site().place(), each.site().id()))
                            .toList(),
                    all.findings(row));
        }
    }

    /** A place that raised some of a statement's notices. */
    public record NoticeSite(String site, String siteId) {}

    /**
     * What the sessions of one application, route, user and database were sent.
     *
     * @param bytes of their start-ups and their listed statements
     */
    public record Application(
            String application,
            String route,
            String user,
            String database,
            long sessions,
            long calls,
            long bytes,
            long startupBytes,
            double projectedMonthlyGb,
            double projectedMonthlyCost,
            List<Finding> findings) {
        Account account() {
            return new Account(route, user, database, application);
        }
    }

    private static final int MAX_SITES = 8;

    /** What a search finds. */
    public static Statements of(Breakdown all, StatementSearch search) {
        List<StatementRow> found = search.find(all);
        List<Application> applications = all.applications().stream()
                .filter(each -> search.admits(each.account()))
                .toList();
        Stream<Finding> ofApplications = search.narrowsStatements()
                ? Stream.of()
                : applications.stream().flatMap(each -> each.findings().stream());
        return new Statements(
                all.totals(),
                all.rows().stream().map(StatementRow::parts).reduce(new Parts(0, 0, 0, 0, 0, 0, 0), Parts::plus),
                all.report.span().toSeconds(),
                all.report.costPerGb(),
                all.monthlyGb(),
                all.monthlyGb() * all.report.costPerGb(),
                found.size(),
                all.fleet.replicas(),
                all.fleet.missing(),
                all.uncounted(),
                Stream.concat(found.stream().flatMap(row -> all.findings(row).stream()), ofApplications)
                        .sorted(comparingLong(each -> -each.savingBytes()))
                        .toList(),
                found.stream()
                        .skip(search.offset())
                        .limit(search.limit())
                        .map(row -> Entry.of(row, all))
                        .toList(),
                applications.stream().limit(search.limit()).toList(),
                all.traffic.channels().rows().stream()
                        .filter(each -> search.admits(new Account(each.route(), each.user(), each.database(), "")))
                        .limit(search.limit())
                        .toList());
    }
}
