package dev.pghush.core.internal.traffic;

import static java.util.Comparator.comparingLong;

import dev.pghush.core.internal.tally.Row;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * What one statement has cost the sessions of one route, user, database and application.
 *
 * @param id 16 hexadecimal digits, the same in every process
 * @param statement its text without values, perhaps with a gap
 * @param calls its Queries, and the first Executes of its portals. A request that fails at its Parse or Bind is no call.
 * @param descriptions how many times its columns were described
 * @param errorBytes how many more bytes it may have had before it came into the table
 * @param columns the largest first. They may add up to less than the values, when there are too many to keep.
 * @param errors the most frequent first
 * @param callers the tags of its comments that name code, those with the most bytes first
 */
public record StatementRow(
        String id,
        String statement,
        String route,
        String user,
        String database,
        String application,
        long calls,
        long emptyCalls,
        long rows,
        long descriptions,
        long bytes,
        long requestBytes,
        long errorBytes,
        Parts parts,
        List<Column> columns,
        List<Failure> errors,
        List<Map<String, String>> callers)
        implements Row<StatementRow> {
    static final int MAX_COLUMNS = 12;
    static final int MAX_ERRORS = 4;
    static final int MAX_CALLERS = 4;

    /** The bytes of a column's values. {@code hex} says whether it is a bytea that comes as text, at twice its size. */
    public record Column(String name, long bytes, boolean hex) {}

    /** The errors with one SQLSTATE. */
    public record Failure(String sqlstate, long count, long bytes) {}

    /** Adds up the columns and the errors of one name, and keeps the largest. */
    public StatementRow {
        columns = largest(
                columns,
                Column::name,
                (one, two) -> new Column(one.name, one.bytes + two.bytes, one.hex || two.hex),
                Column::bytes,
                MAX_COLUMNS);
        errors = largest(
                errors,
                Failure::sqlstate,
                (one, two) -> new Failure(one.sqlstate, one.count + two.count, one.bytes + two.bytes),
                Failure::count,
                MAX_ERRORS);
        callers = callers.stream().distinct().limit(MAX_CALLERS).toList();
    }

    @Override
    public String key() {
        return String.join("\0", id, route, user, database, application);
    }

    @Override
    public StatementRow plus(StatementRow more) {
        return new StatementRow(
                id,
                statement,
                route,
                user,
                database,
                application,
                calls + more.calls,
                emptyCalls + more.emptyCalls,
                rows + more.rows,
                descriptions + more.descriptions,
                bytes + more.bytes,
                requestBytes + more.requestBytes,
                errorBytes + more.errorBytes,
                parts.plus(more.parts),
                both(columns, more.columns),
                both(errors, more.errors),
                both(callers, more.callers));
    }

    @Override
    public StatementRow plusError(long more) {
        return more == 0
                ? this
                : new StatementRow(
                        id,
                        statement,
                        route,
                        user,
                        database,
                        application,
                        calls,
                        emptyCalls,
                        rows,
                        descriptions,
                        bytes,
                        requestBytes,
                        errorBytes + more,
                        parts,
                        columns,
                        errors,
                        callers);
    }

    private static <T> List<T> both(List<T> one, List<T> other) {
        return Stream.concat(one.stream(), other.stream()).toList();
    }

    private static <T> List<T> largest(
            List<T> all, Function<T, String> name, BinaryOperator<T> plus, ToLongFunction<T> size, int most) {
        if (all.size() < 2) {
            return all;
        }
        Map<String, T> sums = new LinkedHashMap<>();
        all.forEach(each -> sums.merge(name.apply(each), each, plus));
        return sums.values().stream()
                .sorted(comparingLong(size).reversed())
                .limit(most)
                .toList();
    }
}
