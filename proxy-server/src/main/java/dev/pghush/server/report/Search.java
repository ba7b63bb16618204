package dev.pghush.server.report;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;

import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteRow;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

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
        SEVERITY(row -> List.of(row.site().severity())),
        ROUTE(SiteRow::routes),
        USER(row -> List.of(row.user())),
        DATABASE(row -> List.of(row.database())),
        APPLICATION(row -> List.of(row.application()));

        @SuppressWarnings("ImmutableEnumChecker") // It has no state.
        private final Function<SiteRow, List<String>> values;

        Filter(Function<SiteRow, List<String>> values) {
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

    /** The largest so many offenders. */
    public static Search largest(int limit) {
        return new Search("", Map.of(), Only.ALL, Sort.BYTES, Order.DESC, 0, limit);
    }

    /** All that it finds, in order, before the offset and the limit apply. */
    List<SiteRow> find(Report report) {
        Comparator<SiteRow> ascending = ascending();
        return report.sites().stream()
                .filter(site -> only != Only.FLOODS || site.floods())
                .flatMap(site -> site.rows().stream())
                .filter(row -> only != Only.ACTIVE || row.counts().recentBytesPerSecond() > 0)
                .filter(row -> filters.entrySet().stream()
                        .allMatch(filter -> filter.getKey().values.apply(row).contains(filter.getValue())))
                .filter(row -> words.isBlank() || hasEachWord(words, texts(row)))
                .sorted((order == Order.ASC ? ascending : ascending.reversed())
                        .thenComparingLong(row -> -row.bytes())
                        .thenComparing(SiteRow::key))
                .toList();
    }

    /** Whether each word stands in a text, in any letter case. */
    static boolean hasEachWord(String words, String text) {
        return Stream.of(words.toLowerCase(Locale.ROOT).split("\\s+", -1))
                .allMatch(text.toLowerCase(Locale.ROOT)::contains);
    }

    private static String texts(SiteRow row) {
        Site site = row.site();
        return String.join(
                "\n",
                site.place(),
                site.id(),
                site.shownTemplate(),
                site.severity(),
                site.sqlstate(),
                site.helper(),
                row.user() + "@" + row.database(),
                row.application(),
                row.caller(),
                row.statement(),
                String.join("\n", row.routes()));
    }

    private Comparator<SiteRow> ascending() {
        return switch (sort) {
            case BYTES -> by(SiteRow.Counts::bytes);
            case NOTICES -> by(SiteRow.Counts::notices);
            case RATE -> by(SiteRow.Counts::recentBytesPerSecond);
            case CUT ->
                by(SiteRow.Counts::recentSuppressedShare).thenComparing(by(SiteRow.Counts::recentSuppressibleShare));
            case MONTHLY -> by(SiteRow.Counts::monthlyGb);
            case LAST_SEEN -> by(SiteRow.Counts::lastSeen);
            case SITE ->
                comparing((SiteRow each) -> each.site().qualifiedFunction(), String.CASE_INSENSITIVE_ORDER)
                        .thenComparingInt(each -> each.site().line())
                        .thenComparing(each -> each.site().place());
        };
    }

    private static Comparator<SiteRow> by(ToDoubleFunction<SiteRow.Counts> figure) {
        return comparingDouble(row -> figure.applyAsDouble(row.counts()));
    }
}
