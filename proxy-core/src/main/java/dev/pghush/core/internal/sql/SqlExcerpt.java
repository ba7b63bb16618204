package dev.pghush.core.internal.sql;

import java.nio.charset.Charset;

/** The start and the end of a text of any length. An ORM's SELECT says what it is about only behind its columns. */
final class SqlExcerpt {
    private static final int PART = 256;
    private static final String GAP = " ...";

    /** The start, and behind it a ring with the latest bytes. */
    private final byte[] bytes = new byte[2 * PART];

    private int length;

    void clear() {
        length = 0;
    }

    /** How many bytes were added. */
    int length() {
        return length;
    }

    void add(int next) {
        bytes[place()] = (byte) next;
        length++;
    }

    /** Adds the start of an array, which must fit into the ring. */
    void add(byte[] more, int count) {
        int beforeEnd = Math.min(count, bytes.length - place());
        System.arraycopy(more, 0, bytes, place(), beforeEnd);
        if (beforeEnd < count) {
            System.arraycopy(more, beforeEnd, bytes, PART, count - beforeEnd);
        }
        length += count;
    }

    private int place() {
        return length < PART ? length : PART + (length & (PART - 1));
    }

    String text(Charset charset) {
        if (length <= bytes.length) {
            return new String(bytes, 0, length, charset);
        }
        byte[] end = new byte[PART];
        for (int i = 0; i < PART; i++) {
            end[i] = bytes[PART + (length + i) % PART];
        }
        // A space is never part of another character, so the cuts are made at spaces.
        int from = 0;
        while (from < PART && end[from] != ' ') {
            from++;
        }
        return start(PART + 1, charset) + new String(end, from, PART - from, charset);
    }

    /** The text up to a length, with a mark for the rest. */
    String start(int wanted, Charset charset) {
        int end = Math.min(wanted, PART);
        for (int at = end - 1; wanted > PART && at > 0 && end == PART; at--) {
            end = bytes[at] == ' ' ? at : end;
        }
        return (new String(bytes, 0, end, charset) + GAP).strip();
    }
}
