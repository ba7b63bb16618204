package dev.pghush.server.cli;

import static java.util.stream.Collectors.groupingBy;

import java.util.Comparator;
import java.util.List;

/**
 * The offenders of one site, which differ in user, database or application.
 *
 * @param rows the largest first
 */
record Site(List<Json> rows) {
    /** The most offenders that a proxy gives at once. */
    static final int ALL_ROWS = 1000;

    /** The sites of a report, the largest first. */
    static List<Site> of(Json report) {
        return report.objects("offenders").stream().collect(groupingBy(row -> row.text("site_id"))).values().stream()
                .map(Site::new)
                .sorted(Comparator.comparingLong((Site site) -> -site.whole("bytes"))
                        .thenComparing(Site::place))
                .toList();
    }

    Json largest() {
        return rows.get(0);
    }

    String place() {
        return largest().text("site").isEmpty() ? "-" : largest().text("site");
    }

    long whole(String name) {
        return rows.stream().mapToLong(row -> row.whole(name)).sum();
    }

    double real(String name) {
        return rows.stream().mapToDouble(row -> row.real(name)).sum();
    }

    /** The different values that the rows have for a text, in order. */
    List<String> values(String name) {
        return rows.stream().map(row -> row.raw(name)).distinct().sorted().toList();
    }
}
