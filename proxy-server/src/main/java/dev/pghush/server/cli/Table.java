package dev.pghush.server.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** Lays rows of text out in columns. */
public final class Table {
    private final String alignments;
    private final List<List<String>> rows = new ArrayList<>();

    /** {@code alignments} has an {@code l} or an {@code r} for each column. */
    public Table(String alignments, String... headings) {
        this.alignments = alignments;
        row(headings);
    }

    /** Adds a row. */
    public void row(String... cells) {
        rows.add(List.of(cells));
    }

    @Override
    public String toString() {
        int[] widths = IntStream.range(0, alignments.length())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElse(0))
                .toArray();
        StringBuilder out = new StringBuilder();
        for (List<String> row : rows) {
            StringJoiner line = new StringJoiner("  ");
            for (int column = 0; column < widths.length; column++) {
                String padding = " ".repeat(widths[column] - row.get(column).length());
                line.add(alignments.charAt(column) == 'r' ? padding + row.get(column) : row.get(column) + padding);
            }
            out.append(line.toString().stripTrailing()).append('\n');
        }
        return out.toString();
    }
}
