package dev.pghush.core.internal.traffic;

import io.netty.buffer.ByteBuf;
import java.util.BitSet;

/** Walks the length words of a DataRow, in whatever pieces it comes, and never looks at more than two bytes of a value. */
final class RowReader {
    private static final short HEX_PREFIX = '\\' << 8 | 'x';

    private int column;

    /** What is left of the value at hand. */
    private int valueLeft;

    // A length word that a read has cut in two.
    private int word;
    private int wordBytes;

    void beginRow() {
        column = valueLeft = wordBytes = 0;
    }

    /** Takes the next bytes behind the row's number of columns. */
    void read(ByteBuf bytes, int index, int length, ColumnCounts counts) {
        long[] sums = counts.bytes;
        BitSet byteas =
                counts.description == null || counts.description.byteas().isEmpty()
                        ? null
                        : counts.description.byteas();
        int end = index + length;
        int at = index + Math.min(valueLeft, length);
        valueLeft -= at - index;
        while (at < end && column < sums.length) {
            if (wordBytes == 0 && end - at >= Integer.BYTES) {
                word = bytes.getInt(at);
                at += Integer.BYTES;
            } else {
                word = word << Byte.SIZE | bytes.getUnsignedByte(at++);
                wordBytes = (wordBytes + 1) % Integer.BYTES;
                if (wordBytes > 0) {
                    continue;
                }
            }
            // NULL has the length -1.
            int size = Math.max(0, word);
            int here = Math.min(size, end - at);
            if (byteas != null && byteas.get(column) && here >= Short.BYTES) {
                // A description does not say in which format a later Bind asks for the column.
                counts.hex.set(column, bytes.getShort(at) == HEX_PREFIX);
            }
            sums[column++] += size;
            valueLeft = size - here;
            at += here;
        }
    }
}
