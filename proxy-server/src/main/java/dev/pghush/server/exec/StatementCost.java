package dev.pghush.server.exec;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.ShortSql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a statement has cost a run, whoever sent it. It is also a line of a baseline.
 *
 * @param sql shortened, and safe to print
 * @param columns the bytes for each call of its large columns, by their quoted names, the largest first
 */
record StatementCost(String id, String sql, long calls, long rows, long bytesEach, Map<String, Long> columns) {
    /** A statement with fewer bytes in a run never fails the gate. */
    static final long SMALL_BYTES = 100_000;

    /** A query has a line however small it is, so that a loop around it is known as growth. Other SQL needs this size. */
    private static final long RECORDED_BYTES = 1000;

    private static final Pattern QUERY = Pattern.compile("(?i)\\(*(?:select|with|insert|update|delete|merge|call)\\b");

    private static final long NEW_BYTES = 1_000_000;

    private static final Pattern COLUMN = Pattern.compile(", +(\"(?:[^\"\\\\]|\\\\.){0,400}\") +(\\d{1,15})");
    private static final Pattern LINE = Pattern.compile(
            "statement +(?<id>[0-9a-f]{16}): +(?<calls>\\d{1,15}) calls, +(?<rows>\\d{1,15}) rows, +(?<bytes>\\d{1,15}) bytes each(?<columns>(?:"
                    + COLUMN + "){0,12}): *(?<sql>.*)");

    /** One for each statement, the largest first. */
    static List<StatementCost> of(List<StatementRow> rows) {
        return rows.stream().collect(toMap(StatementRow::id, row -> row, StatementRow::plus)).values().stream()
                .sorted(comparingLong((StatementRow row) -> -row.bytes()).thenComparing(StatementRow::id))
                .map(StatementCost::of)
                .toList();
    }

    private static StatementCost of(StatementRow row) {
        long calls = Math.max(1, row.calls());
        Map<String, Long> columns = new LinkedHashMap<>();
        row.columns().stream()
                .filter(column -> 10 * column.bytes() >= row.bytes())
                .forEach(column -> columns.put(Printable.quoted(column.name()), column.bytes() / calls));
        return new StatementCost(
                row.id(),
                Printable.of(ShortSql.of(row.statement())),
                calls,
                row.rows(),
                (row.bytes() + calls - 1) / calls,
                columns);
    }

    /** That of a line of a baseline, if it is such a line. */
    static Optional<StatementCost> parse(String text) {
        Matcher line = LINE.matcher(text);
        if (!line.matches()) {
            return Optional.empty();
        }
        Map<String, Long> columns = new LinkedHashMap<>();
        COLUMN.matcher(line.group("columns"))
                .results()
                .forEach(column -> columns.put(column.group(1), Long.parseLong(column.group(2))));
        return Optional.of(new StatementCost(
                line.group("id"),
                line.group("sql"),
                Math.max(1, Long.parseLong(line.group("calls"))),
                Long.parseLong(line.group("rows")),
                Long.parseLong(line.group("bytes")),
                columns));
    }

    String line() {
        return "statement %s: %d calls, %d rows, %d bytes each%s: %s"
                .formatted(
                        id,
                        Baseline.rounded(calls),
                        Baseline.rounded(rows),
                        Baseline.rounded(bytesEach),
                        columns.entrySet().stream()
                                .map(column -> ", " + column.getKey() + " " + Baseline.rounded(column.getValue()))
                                .collect(joining()),
                        sql)
                .strip();
    }

    boolean matters() {
        return bytes() >= RECORDED_BYTES || QUERY.matcher(sql).lookingAt();
    }

    boolean widens(StatementCost earlier) {
        return ShortSql.split(sql).widens(ShortSql.split(earlier.sql));
    }

    /** Why it fails the gate, if it does. {@code before} is what the baseline has of it. */
    Optional<String> objection(@Nullable StatementCost before) {
        if (bytes() < SMALL_BYTES) {
            return Optional.empty();
        } else if (before == null) {
            return bytes() <= NEW_BYTES ? Optional.empty() : reason("New statement", "", Map.of());
        }
        String had = before.id.equals(id) ? "The baseline has " : "It replaces " + before.sql + ", which has ";
        boolean sameRows = rows > 0 && before.rows > 0 && (double) bytes() / rows <= 1.5 * before.bytes() / before.rows;
        // A larger fetch size gives the same rows in fewer calls.
        if (bytesEach > 2 * before.bytesEach && !(sameRows && rows <= before.rows)) {
            had += Figures.bytes(before.bytesEach) + " a call. ";
            return sameRows
                    ? Optional.of("Grown statement: %s. %sIt gives %s a call, and gave %d."
                            .formatted(this, had, Figures.counted(rows / calls, "row"), before.rows / before.calls))
                    : reason("Grown statement", had, before.columns);
        } else if (calls >= 10 * before.calls) {
            return Optional.of("Repeated statement: %s. %s%s. Is it in a loop?"
                    .formatted(this, had, Figures.counted(before.calls, "call")));
        }
        return Optional.empty();
    }

    @Override
    public String toString() {
        return "%s (id %s) took %s in %s, at %s a call"
                .formatted(sql, id, Figures.bytes(bytes()), Figures.counted(calls, "call"), Figures.bytes(bytesEach));
    }

    private Optional<String> reason(String verdict, String baseline, Map<String, Long> columnsBefore) {
        String column = columns.keySet().stream()
                .max(comparingLong(name -> columns.getOrDefault(name, 0L) - columnsBefore.getOrDefault(name, 0L)))
                .map(name -> "The column %s has %s a call%s."
                        .formatted(
                                name,
                                Figures.bytes(columns.getOrDefault(name, 0L)),
                                columnsBefore.containsKey(name)
                                        ? ", and had " + Figures.bytes(columnsBefore.getOrDefault(name, 0L))
                                        : ""))
                .orElse("");
        return Optional.of((verdict + ": " + this + ". " + baseline + column).strip());
    }

    private long bytes() {
        return calls * bytesEach;
    }
}
