package dev.pghush.server.analyze;

import java.util.Arrays;

/**
 * The values of one record, by their number. Most of a flood's values are the same as in the record before, and then
 * their strings are used again. That saves making them, and comparing and encoding them later.
 */
final class Columns {
    private final String[] texts;
    private final char[][] chars;
    private final boolean[] present;

    Columns(int count) {
        texts = new String[count];
        chars = new char[count][0];
        present = new boolean[count];
        Arrays.fill(texts, "");
    }

    /** Begins the next record. */
    void clear() {
        Arrays.fill(present, false);
    }

    void set(int column, char[] buffer, int start, int length) {
        present[column] = true;
        if (!Arrays.equals(chars[column], 0, texts[column].length(), buffer, start, start + length)) {
            chars[column] = chars[column].length < length ? new char[length] : chars[column];
            System.arraycopy(buffer, start, chars[column], 0, length);
            texts[column] = new String(buffer, start, length);
        }
    }

    /** A value, or an empty text if the record has none. */
    String get(int column) {
        return present[column] ? texts[column] : "";
    }
}
