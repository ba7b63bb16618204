package dev.pghush.server.report;

import dev.pghush.rules.internal.tally.SiteDetails;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.server.config.SuggestedRule;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The answer of {@code /api/source}: all that a fleet knows of one site.
 *
 * @param sum its offenders added up, under the names of the largest
 * @param total how many offenders it has; the list has only the largest
 * @param pastes how to put its suggested rule in force; none if there is no such rule
 * @param narrowPastes the same for a rule that cuts it only for the offender that was asked about
 */
public record SiteReport(
        OffenderRow sum,
        int total,
        List<OffenderRow> offenders,
        SiteDetails details,
        int historyStepSeconds,
        List<Paste> pastes,
        List<Paste> narrowPastes,
        List<Missing> missing) {
    private static final int MAX_OFFENDERS = 50;

    /** The site of an id, unless no replica lists it. {@code whose} has the names of one of its offenders, or is empty. */
    public static Optional<SiteReport> of(Fleet fleet, String siteId, Map<Search.Filter, String> whose) {
        Report report = Report.of(fleet);
        return report.sites().stream()
                .filter(site -> site.site().id().equals(siteId))
                .findFirst()
                .map(site -> of(fleet, report, site, whose));
    }

    private static SiteReport of(Fleet fleet, Report report, SiteSum site, Map<Search.Filter, String> whose) {
        String siteId = site.site().id();
        Optional<SuggestedRule> rule = report.advice(site).rule();
        Optional<SiteRow> asked = site.rows().stream()
                .filter(row -> whose.equals(Map.of(
                        Search.Filter.USER,
                        row.user(),
                        Search.Filter.DATABASE,
                        row.database(),
                        Search.Filter.APPLICATION,
                        row.application())))
                .findFirst();
        return new SiteReport(
                OffenderRow.of(site.sum(), site, report),
                site.rows().size(),
                site.rows().stream()
                        .limit(MAX_OFFENDERS)
                        .map(row -> OffenderRow.of(row, site, report))
                        .toList(),
                fleet.snapshots().stream()
                        .flatMap(each -> each.details().stream())
                        .filter(each -> each.siteId().equals(siteId))
                        .reduce(SiteDetails.none(siteId), SiteDetails::plus),
                SiteDetails.STEP_SECONDS,
                rule.map(wide -> Paste.of(wide, fleet, site.sum().routes())).orElse(List.of()),
                asked.flatMap(row -> rule.flatMap(wide -> Advice.onlyFor(row, wide))
                                .map(narrow -> Paste.of(narrow, fleet, row.routes())))
                        .orElse(List.of()),
                fleet.missing());
    }
}
