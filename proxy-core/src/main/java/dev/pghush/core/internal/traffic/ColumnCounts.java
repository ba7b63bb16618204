package dev.pghush.core.internal.traffic;

import java.util.BitSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The bytes of each column of one kind of result. A query of several commands has several kinds, as has one that a migration changed. */
final class ColumnCounts {
    /** Null for rows that came with no description that is known. */
    final @Nullable Description description;

    final long[] bytes;

    /** The byteas that came as text. */
    final BitSet hex = new BitSet(0);

    /** The {@link Description#hash} of the latest description that had these columns. */
    long hash;

    ColumnCounts(@Nullable Description description, int columns) {
        this.description = description;
        bytes = new long[columns];
    }

    static int heapBytes(@Nullable Description description, int columns) {
        return 128 + Long.BYTES * columns + (description == null ? 0 : description.heapBytes());
    }

    /** The sums are scaled by {@code share}: they lack the rows before the first, and have those that are still on their way. */
    Stream<StatementRow.Column> columns(double share) {
        return IntStream.range(0, bytes.length)
                .filter(i -> bytes[i] > 0)
                .mapToObj(i -> new StatementRow.Column(
                        description == null
                                ? "column " + (i + 1)
                                : description.names().get(i),
                        Math.round(bytes[i] * share),
                        hex.get(i)));
    }
}
