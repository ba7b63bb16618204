package dev.pghush.server.report;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import dev.pghush.rules.attribution.Offender;
import dev.pghush.rules.attribution.Origin;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** What one site has sent the sessions of one user, database and application, in a form that can be added up. */
public record Tally(
        Site site,
        String user,
        String database,
        String application,
        String caller,
        String statement,
        List<String> routes,
        Counts counts) {
    static final Comparator<Tally> LARGEST_FIRST = comparingLong((Tally each) -> -each.counts.bytes)
            .thenComparing(each -> each.site.id())
            .thenComparing(Tally::user)
            .thenComparing(Tally::database)
            .thenComparing(Tally::application);

    private static final Duration MONTH = Duration.ofDays(30);

    /** Less time than this would make a wild projection of one burst. */
    private static final Duration MIN_SPAN = Duration.ofMinutes(1);

    /**
     * The figures.
     *
     * @param errorBytes how many more bytes there may have been
     * @param monthlyGb projected from the time for which each replica has counted, so that a restart does not distort it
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
        double recentSuppressedShare() {
            return recentShare(recentSuppressedBytesPerSecond);
        }

        double recentSuppressibleShare() {
            return recentShare(recentSuppressibleBytesPerSecond);
        }

        private double recentShare(double part) {
            return recentBytesPerSecond > 0 ? Math.min(1, part / recentBytesPerSecond) : 0;
        }

        Counts plus(Counts other) {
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

    /**
     * The tallies of an attribution's offenders, added up over their routes, the largest first.
     *
     * @param span for how long they were counted
     */
    public static List<Tally> of(List<Offender> offenders, Moment now, Duration span) {
        double spans = (double) MONTH.toMillis() / Math.max(MIN_SPAN.toMillis(), span.toMillis());
        return added(offenders.stream().map(each -> {
            Origin origin = each.origin();
            return new Tally(
                    Site.of(each),
                    origin.user(),
                    origin.database(),
                    origin.application(),
                    each.sample().caller(),
                    each.sample().statement(),
                    List.of(origin.route()),
                    new Counts(
                            each.notices(),
                            each.statements(),
                            each.bytes(),
                            each.suppressedBytes(),
                            each.suppressibleBytes(),
                            each.contextBytes(),
                            each.errorBytes(),
                            each.recentBytesPerSecond(),
                            each.recentSuppressedBytesPerSecond(),
                            each.recentSuppressibleBytesPerSecond(),
                            each.bytes() / 1e9 * spans,
                            now.instantOf(each.firstSeen()).toEpochMilli(),
                            now.instantOf(each.lastSeen()).toEpochMilli()));
        }));
    }

    /** One tally for each {@link #key}, the largest first. All those of a site get what any of them has learned of it. */
    static List<Tally> added(Stream<Tally> tallies) {
        Map<String, Site> sites = new HashMap<>();
        Map<List<String>, Tally> byKey = new HashMap<>();
        tallies.forEach(each -> {
            sites.merge(each.site.id(), each.site, Site::plus);
            byKey.merge(each.key(), each, Tally::plus);
        });
        return byKey.values().stream()
                .map(each -> each.with(requireNonNull(sites.get(each.site.id())), each.routes, each.counts))
                .sorted(LARGEST_FIRST)
                .toList();
    }

    List<String> key() {
        return List.of(site.id(), user, database, application);
    }

    Tally withMoreError(long bytes) {
        return with(
                site,
                routes,
                counts.plus(new Counts(0, 0, 0, 0, 0, 0, bytes, 0, 0, 0, 0, counts.firstSeen, counts.lastSeen)));
    }

    /** Whether each word of a search stands in one of its texts, in any letter case. */
    boolean matches(String search) {
        String texts = String.join(
                        "\n",
                        site.place(),
                        site.id(),
                        site.shownTemplate(),
                        site.severity(),
                        site.sqlstate(),
                        site.helper(),
                        user + "@" + database,
                        application,
                        caller,
                        statement,
                        String.join("\n", routes))
                .toLowerCase(Locale.ROOT);
        return Stream.of(search.toLowerCase(Locale.ROOT).split("\\s+", -1)).allMatch(texts::contains);
    }

    Tally plus(Tally other) {
        return with(
                site,
                Stream.concat(routes.stream(), other.routes.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                counts.plus(other.counts));
    }

    private Tally with(Site learned, List<String> allRoutes, Counts sums) {
        return new Tally(learned, user, database, application, caller, statement, allRoutes, sums);
    }
}
