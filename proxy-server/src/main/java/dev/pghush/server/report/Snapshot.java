package dev.pghush.server.report;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.rules.internal.flood.Flood;
import dev.pghush.rules.internal.tally.SiteDetails;
import dev.pghush.rules.internal.tally.SiteRow;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * All that one replica knows at one moment. A part that was not asked for is empty. A later release may add members, but
 * must give one a new name if it changes its meaning.
 *
 * @param tallies the largest first
 * @param unlistedBytes the most that a row which is not among them can have
 * @param details of the sites that were asked for
 * @param rates they come with the configuration
 */
public record Snapshot(
        Replica replica,
        InForce inForce,
        List<SiteRow> tallies,
        long unlistedBytes,
        List<Session> sessions,
        List<Flood> floods,
        List<SiteDetails> details,
        TrafficSnapshot traffic,
        Rates rates) {
    /** A statement's row, with one of an application and one of a channel, is as large as so many others. */
    private static final int ROWS_A_STATEMENT = 3;

    /** A replica of 0.2.0 sends no traffic and no rates. */
    public Snapshot {
        traffic = requireNonNullElse(traffic, TrafficSnapshot.NONE);
        rates = requireNonNullElse(rates, Rates.NONE);
    }

    /** What can be asked for. */
    public enum Part {
        CONFIGURATION,
        OFFENDERS,
        SESSIONS,
        FLOODS,
        STATEMENTS
    }

    /** The snapshot with only what is asked, and with the first so many rows of each part. */
    public Snapshot only(SnapshotRequest request, int rows) {
        Set<Part> parts = request.parts();
        Ranking<SiteRow> kept = ranking().first(parts.contains(Part.OFFENDERS) ? rows : 0);
        return new Snapshot(
                replica,
                parts.contains(Part.CONFIGURATION) ? inForce.withFirstRules(rows) : InForce.UNASKED,
                kept.rows(),
                kept.unlistedBytes(),
                first(sessions, parts.contains(Part.SESSIONS) ? rows : 0),
                Flood.worthKeeping(floods.stream(), parts.contains(Part.FLOODS) ? rows : 0),
                details.stream()
                        .filter(each -> request.sites().contains(each.siteId()))
                        .toList(),
                parts.contains(Part.STATEMENTS)
                        ? TrafficSnapshot.of(traffic.report().first(rows / ROWS_A_STATEMENT))
                        : TrafficSnapshot.NONE,
                parts.contains(Part.CONFIGURATION) ? rates : Rates.NONE);
    }

    /** What a byte that it has counted comes to in a month, in GB. It is 0 if that time is too short to tell. */
    double monthlyGbPerByte() {
        return SiteRow.monthlyGb(1, Duration.ofMillis(replica.uptimeMillis()));
    }

    Ranking<SiteRow> ranking() {
        // A replica of 0.2.0 projects from however short a time.
        boolean young = replica.uptimeMillis() < SiteRow.PROJECTED_AFTER.toMillis();
        return new Ranking<>(young ? tallies.stream().map(SiteRow::unprojected).toList() : tallies, unlistedBytes);
    }

    private static <T> List<T> first(List<T> all, int most) {
        return all.subList(0, Math.min(all.size(), most));
    }
}
