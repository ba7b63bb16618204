package dev.pghush.rules.internal.tally;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.tally.Row;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one site has sent the sessions of one user, database and application: on a thread, in a replica or in a fleet.
 * Replicas exchange it, so the members keep their names.
 *
 * @param caller the function that called the site's for its first notice; else empty
 * @param statement the SQL that raised that notice, without its literals; else empty
 * @param statementIds of the first few statements that raised its notices
 */
public record SiteRow(
        Site site,
        String user,
        String database,
        String application,
        String caller,
        String statement,
        List<String> statementIds,
        List<String> routes,
        Counts counts)
        implements Row<SiteRow> {
    /** From less time than this nothing is projected, since one burst would stand for a whole month. */
    public static final Duration PROJECTED_AFTER = Duration.ofMinutes(1);

    private static final Duration MONTH = Duration.ofDays(30);

    static final int MAX_STATEMENTS = 8;

    /** A replica of 0.2.0 sends no ids. */
    public SiteRow {
        statementIds = requireNonNullElse(statementIds, List.of());
    }

    /**
     * The figures.
     *
     * @param statements how many raised the notices
     * @param errorBytes how many more bytes there may have been
     * @param recentBytesPerSecond over about the last ten seconds
     * @param recentSuppressedBytesPerSecond the part of that which the rules cut, going by the latest notices
     * @param recentSuppressibleBytesPerSecond the same for what they would cut
     * @param monthlyGb projected from the time for which each replica has counted, so that a restart does not distort it; 0
     *     if that time is too short
     * @param firstSeen in milliseconds since 1970, as is {@code lastSeen}
     */
    public record Counts(
            long notices,
            long statements,
            long bytes,
            long suppressedBytes,
            long suppressibleBytes,
            long contextBytes,
            long errorBytes,
            double recentBytesPerSecond,
            double recentSuppressedBytesPerSecond,
            double recentSuppressibleBytesPerSecond,
            double monthlyGb,
            long firstSeen,
            long lastSeen) {
        /** The share of the latest notices that the rules cut. */
        public double recentSuppressedShare() {
            return recentShare(recentSuppressedBytesPerSecond);
        }

        /** The share that they would cut. */
        public double recentSuppressibleShare() {
            return recentShare(recentSuppressibleBytesPerSecond);
        }

        private double recentShare(double part) {
            return recentBytesPerSecond > 0 ? Math.min(1, part / recentBytesPerSecond) : 0;
        }

        private Counts plus(Counts other) {
            return new Counts(
                    notices + other.notices,
                    statements + other.statements,
                    bytes + other.bytes,
                    suppressedBytes + other.suppressedBytes,
                    suppressibleBytes + other.suppressibleBytes,
                    contextBytes + other.contextBytes,
                    errorBytes + other.errorBytes,
                    recentBytesPerSecond + other.recentBytesPerSecond,
                    recentSuppressedBytesPerSecond + other.recentSuppressedBytesPerSecond,
                    recentSuppressibleBytesPerSecond + other.recentSuppressibleBytesPerSecond,
                    monthlyGb + other.monthlyGb,
                    Math.min(firstSeen, other.firstSeen),
                    Math.max(lastSeen, other.lastSeen));
        }
    }

    /** What so many bytes in a span come to in a month, or 0 if the span is too short to tell. */
    public static double monthlyGb(long bytes, Duration span) {
        return span.compareTo(PROJECTED_AFTER) < 0 ? 0 : bytes / 1e9 * MONTH.toMillis() / span.toMillis();
    }

    @Override
    public String key() {
        return String.join("\0", site.id(), user, database, application);
    }

    @Override
    public long bytes() {
        return counts.bytes;
    }

    @Override
    public long errorBytes() {
        return counts.errorBytes;
    }

    @Override
    public SiteRow plus(SiteRow other) {
        return new SiteRow(
                site.plus(other.site),
                user,
                database,
                application,
                caller,
                statement,
                union(statementIds, other.statementIds).limit(MAX_STATEMENTS).toList(),
                union(routes, other.routes).sorted().toList(),
                counts.plus(other.counts));
    }

    @Override
    public SiteRow plusError(long bytes) {
        Counts error = new Counts(0, 0, 0, 0, 0, 0, bytes, 0, 0, 0, 0, counts.firstSeen, counts.lastSeen);
        return with(site, counts.plus(error));
    }

    /** The same row without its projection. */
    public SiteRow unprojected() {
        Counts projection =
                new Counts(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -counts.monthlyGb, counts.firstSeen, counts.lastSeen);
        return with(site, counts.plus(projection));
    }

    /** The same row, with more that is known of its site. */
    public SiteRow with(Site known) {
        return with(known, counts);
    }

    private SiteRow with(Site known, Counts sums) {
        return new SiteRow(known, user, database, application, caller, statement, statementIds, routes, sums);
    }

    private static Stream<String> union(List<String> one, List<String> other) {
        return Stream.concat(one.stream(), other.stream()).distinct();
    }
}
