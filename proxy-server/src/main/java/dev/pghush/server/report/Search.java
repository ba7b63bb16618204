package dev.pghush.server.report;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/**
 * Which offenders an answer has, and in which order.
 *
 * @param words each must stand in one of an offender's texts
 * @param filters the exact values that an offender must have
 */
public record Search(
        String words, Map<Filter, String> filters, Only only, Sort sort, Order order, int offset, int limit) {
    /** The most rows that an answer may be asked for. */
    public static final int MAX_LIMIT = 1000;

    /** What an offender can be asked to have. */
    public enum Filter {
        SEVERITY(tally -> List.of(tally.site().severity())),
        ROUTE(Tally::routes),
        USER(tally -> List.of(tally.user())),
        DATABASE(tally -> List.of(tally.database())),
        APPLICATION(tally -> List.of(tally.application()));

        @SuppressWarnings("ImmutableEnumChecker") // It has no state.
        private final Function<Tally, List<String>> values;

        Filter(Function<Tally, List<String>> values) {
            this.values = values;
        }
    }

    /** All offenders, those whose site floods, or those that send now. */
    public enum Only {
        ALL,
        FLOODS,
        ACTIVE
    }

    /** What to sort by. {@code RATE} and {@code CUT} are those of the present. */
    public enum Sort {
        BYTES,
        NOTICES,
        RATE,
        CUT,
        MONTHLY,
        LAST_SEEN,
        SITE
    }

    /** The direction of a sort. */
    public enum Order {
        DESC,
        ASC
    }

    /** The largest offenders that have each of some words. */
    public static Search largest(String words, int limit) {
        return new Search(words, Map.of(), Only.ALL, Sort.BYTES, Order.DESC, 0, limit);
    }

    /** All that it finds, in order, before the offset and the limit apply. */
    List<Tally> find(List<Tally> all, Suggestions suggestions) {
        Comparator<Tally> ascending = ascending();
        return all.stream()
                .filter(tally -> filters.entrySet().stream()
                        .allMatch(filter -> filter.getKey().values.apply(tally).contains(filter.getValue())))
                .filter(tally -> switch (only) {
                    case ALL -> true;
                    case FLOODS -> suggestions.flood(tally.site());
                    case ACTIVE -> tally.counts().recentBytesPerSecond() > 0;
                })
                .filter(tally -> words.isBlank() || tally.matches(words))
                .sorted((order == Order.ASC ? ascending : ascending.reversed()).thenComparing(Tally.LARGEST_FIRST))
                .toList();
    }

    private Comparator<Tally> ascending() {
        return switch (sort) {
            case BYTES -> by(Tally.Counts::bytes);
            case NOTICES -> by(Tally.Counts::notices);
            case RATE -> by(Tally.Counts::recentBytesPerSecond);
            case CUT ->
                by(Tally.Counts::recentSuppressedShare).thenComparing(by(Tally.Counts::recentSuppressibleShare));
            case MONTHLY -> by(Tally.Counts::monthlyGb);
            case LAST_SEEN -> by(Tally.Counts::lastSeen);
            case SITE ->
                comparing((Tally each) -> each.site().qualifiedFunction(), String.CASE_INSENSITIVE_ORDER)
                        .thenComparingInt(each -> each.site().line())
                        .thenComparing(each -> each.site().place());
        };
    }

    private static Comparator<Tally> by(ToDoubleFunction<Tally.Counts> figure) {
        return comparingDouble(tally -> figure.applyAsDouble(tally.counts()));
    }
}
