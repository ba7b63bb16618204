package dev.pghush.server.cli;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lays rows of text out in columns. */
public final class Table {
    record Row(List<String> cells, List<String> remarks) {}

    private final String alignments;

    /** The headings come first. */
    final List<Row> rows = new ArrayList<>();

    /** {@code alignments} has an {@code l} or an {@code r} for each column. */
    public Table(String alignments, String... headings) {
        this.alignments = alignments;
        row(headings);
    }

    /** Adds a row. */
    public void row(String... cells) {
        rows.add(new Row(List.of(cells), new ArrayList<>()));
    }

    /** Adds a line under the last row, outside the columns. */
    void remark(String line) {
        rows.get(rows.size() - 1).remarks().add(line);
    }

    /** The cells of a row in some markup, which is told whether each stands at the right. The remarks join the first that does not. */
    Stream<String> cells(Row row, BiFunction<String, Boolean, String> cell, UnaryOperator<String> remark) {
        return IntStream.range(0, alignments.length())
                .mapToObj(column -> cell.apply(row.cells().get(column), alignments.charAt(column) == 'r')
                        + (column == alignments.indexOf('l')
                                ? row.remarks().stream().map(remark).collect(joining())
                                : ""));
    }

    @Override
    public String toString() {
        int[] widths = IntStream.range(0, alignments.length())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.cells().get(column).length())
                        .max()
                        .orElse(0))
                .toArray();
        StringBuilder out = new StringBuilder();
        for (Row row : rows) {
            StringJoiner line = new StringJoiner("  ");
            for (int column = 0; column < widths.length; column++) {
                String cell = row.cells().get(column);
                String padding = " ".repeat(widths[column] - cell.length());
                line.add(alignments.charAt(column) == 'r' ? padding + cell : cell + padding);
            }
            out.append(line.toString().stripTrailing()).append('\n');
            row.remarks().forEach(remark -> out.append("  ").append(remark).append('\n'));
        }
        return out.toString();
    }
}
