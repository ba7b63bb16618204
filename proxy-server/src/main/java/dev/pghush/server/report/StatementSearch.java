package dev.pghush.server.report;

import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.internal.traffic.StatementRow;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Which statements an answer has, and in which order.
 *
 * @param words each must stand in one of a statement's texts
 * @param filters the exact values that a statement must have
 */
public record StatementSearch(
        String words, Map<Filter, String> filters, Sort sort, Search.Order order, int offset, int limit) {
    /** What a statement can be asked to have. {@code SITE} is the id of one that raised some of its notices. */
    public enum Filter {
        ROUTE,
        USER,
        DATABASE,
        APPLICATION,
        ID,
        SITE
    }

    /** What to sort by. */
    public enum Sort {
        BYTES,
        MONTHLY,
        CALLS,
        ROWS
    }

    /** The largest so many statements. */
    public static StatementSearch largest(int limit) {
        return new StatementSearch("", Map.of(), Sort.BYTES, Search.Order.DESC, 0, limit);
    }

    /** All that it finds, in order, before the offset and the limit apply. */
    List<StatementRow> find(Breakdown all) {
        Comparator<StatementRow> ascending = switch (sort) {
            case BYTES -> comparingLong(StatementRow::bytes);
            case MONTHLY -> comparingDouble(all::monthlyGb);
            case CALLS -> comparingLong(StatementRow::calls);
            case ROWS -> comparingLong(StatementRow::rows);
        };
        return all.rows().stream()
                .filter(row -> admits(Account.of(row)) && is(Filter.ID, row.id()))
                .filter(row -> !filters.containsKey(Filter.SITE)
                        || all.sites(row).stream()
                                .anyMatch(each -> is(Filter.SITE, each.site().id())))
                .filter(row -> words.isBlank() || Search.hasEachWord(words, texts(row)))
                .sorted(order == Search.Order.ASC ? ascending : ascending.reversed())
                .toList();
    }

    boolean admits(Account who) {
        return is(Filter.ROUTE, who.route())
                && is(Filter.USER, who.user())
                && is(Filter.DATABASE, who.database())
                && is(Filter.APPLICATION, who.application());
    }

    /** Whether it asks for some of an application's statements, and not for all that the application was sent. */
    boolean narrowsStatements() {
        return !words.isBlank() || filters.containsKey(Filter.ID) || filters.containsKey(Filter.SITE);
    }

    private boolean is(Filter filter, String value) {
        return filters.getOrDefault(filter, value).equals(value);
    }

    private static String texts(StatementRow row) {
        return Stream.of(
                        Stream.of(
                                row.id(),
                                row.statement(),
                                row.route(),
                                row.user() + "@" + row.database(),
                                row.application()),
                        row.columns().stream().map(StatementRow.Column::name),
                        row.errors().stream().map(StatementRow.Failure::sqlstate),
                        row.callers().stream().flatMap(tags -> tags.values().stream()))
                .flatMap(some -> some)
                .collect(joining("\n"));
    }
}
