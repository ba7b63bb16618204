package dev.pghush.server.cli;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/**
 * The offenders of one site, which differ in user, database or application.
 *
 * @param rows the largest first
 */
record SiteRows(List<OffenderRow> rows) {
    /** The sites of a report, the largest first. */
    static List<SiteRows> of(Offenders report) {
        return report.offenders().stream().collect(groupingBy(OffenderRow::siteId)).values().stream()
                .map(SiteRows::new)
                .sorted(comparingLong((SiteRows site) -> -site.sum(OffenderRow::bytes))
                        .thenComparing(SiteRows::place))
                .toList();
    }

    OffenderRow largest() {
        return rows.get(0);
    }

    /** The site, safe to print. */
    String place() {
        return largest().site().isEmpty() ? "-" : Printable.of(largest().site());
    }

    long sum(ToLongFunction<OffenderRow> figure) {
        return rows.stream().mapToLong(figure).sum();
    }

    double realSum(ToDoubleFunction<OffenderRow> figure) {
        return rows.stream().mapToDouble(figure).sum();
    }

    /** The different values that the rows have for a text, in order. */
    List<String> values(Function<OffenderRow, String> text) {
        return rows.stream().map(text).distinct().sorted().toList();
    }

    List<String> routes() {
        return rows.stream()
                .flatMap(row -> row.routes().stream())
                .distinct()
                .sorted()
                .toList();
    }
}
