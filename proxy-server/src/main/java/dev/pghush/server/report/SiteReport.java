package dev.pghush.server.report;

import dev.pghush.rules.internal.detail.GroupDetails;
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
        List<Tally> all = fleet.tallies();
        List<Tally> own =
                all.stream().filter(each -> each.site().id().equals(siteId)).toList();
        Suggestions suggestions = new Suggestions(all);
        long upstreamBytes = fleet.traffic().allUpstreamBytes();
        return own.stream()
                .reduce(Tally::plus)
                .map(sum -> OffenderRow.of(sum, suggestions, upstreamBytes, fleet.costPerGb()))
                .map(sum -> new SiteReport(
                        sum,
                        own.size(),
                        own.stream()
                                .limit(MAX_OFFENDERS)
                                .map(each -> OffenderRow.of(each, suggestions, upstreamBytes, fleet.costPerGb()))
                                .toList(),
                        fleet.snapshots().stream()
                                .flatMap(each -> each.details().stream())
                                .filter(each -> each.siteId().equals(siteId))
                                .reduce(SiteDetails.none(siteId), SiteDetails::plus),
                        GroupDetails.STEP_SECONDS,
                        pastes(fleet, sum),
                        fleet.missing()));
    }

    private static List<Paste> pastes(Fleet fleet, OffenderRow sum) {
        if (sum.suggestedRule().isEmpty()) {
            return List.of();
        }
        return Paste.of(
                sum.suggestedRule(),
                fleet.snapshots().stream()
                        .flatMap(each -> each.inForce().routes().stream())
                        .filter(route -> sum.routes().contains(route.name())
                                && !route.rulesSetBy().isEmpty())
                        .toList());
    }
}
