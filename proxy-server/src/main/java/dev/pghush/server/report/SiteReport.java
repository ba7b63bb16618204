package dev.pghush.server.report;

import dev.pghush.rules.internal.tally.SiteDetails;
import dev.pghush.rules.internal.tally.SiteSum;
import java.util.List;
import java.util.Optional;

/**
 * The answer of {@code /api/source}: all that a fleet knows of one site.
 *
 * @param sum its offenders added up, under the names of the largest
 * @param total how many offenders it has; the list has only the largest
 * @param pastes how to put its suggested rule in force; none if there is no such rule
 */
public record SiteReport(
        OffenderRow sum,
        int total,
        List<OffenderRow> offenders,
        SiteDetails details,
        int historyStepSeconds,
        List<Paste> pastes,
        List<Missing> missing) {
    private static final int MAX_OFFENDERS = 50;

    /** The site of an id, unless no replica lists it. */
    public static Optional<SiteReport> of(Fleet fleet, String siteId) {
        Report report = Report.of(fleet);
        return report.sites().stream()
                .filter(site -> site.site().id().equals(siteId))
                .findFirst()
                .map(site -> new SiteReport(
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
                        report.advice(site)
                                .rule()
                                .map(rule -> Paste.of(rule, routes(fleet, site)))
                                .orElse(List.of()),
                        fleet.missing()));
    }

    /** The routes that the site has sent by, as far as they are still in force. */
    private static List<InForce.Route> routes(Fleet fleet, SiteSum site) {
        return fleet.snapshots().stream()
                .flatMap(each -> each.inForce().routes().stream())
                .filter(route -> site.sum().routes().contains(route.name())
                        && !route.rulesSetBy().isEmpty())
                .toList();
    }
}
