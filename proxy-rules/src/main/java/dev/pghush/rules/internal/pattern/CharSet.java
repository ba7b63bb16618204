package dev.pghush.rules.internal.pattern;

import java.util.Arrays;

/** A set of Unicode characters. For ASCII, a look-up is the test of one bit. */
final class CharSet {
    static final int ASCII = 128;
    static final CharSet NONE = new CharSet(new int[0]);

    /** A letter has up to four cases. */
    private static final int MAX_CASES = 4;

    private final int[] ranges;
    private long low;
    private long high;

    /** {@code ranges} has the first and the last character of each range, in order. */
    CharSet(int[] ranges) {
        this.ranges = ranges;
        for (int i = 0; i < ranges.length; i += 2) {
            for (int c = ranges[i]; c <= ranges[i + 1] && c < ASCII; c++) {
                low |= c < Long.SIZE ? 1L << c : 0;
                high |= c < Long.SIZE ? 0 : 1L << (c - Long.SIZE);
            }
        }
    }

    boolean contains(int c) {
        if (c < ASCII) {
            // A shift goes by the lowest six bits of its distance.
            return ((c < Long.SIZE ? low : high) >>> c & 1) != 0;
        }
        int found = Arrays.binarySearch(ranges, c);
        // What is no end of a range lies within one if an odd number of ends come before it.
        return found >= 0 || (-found - 1) % 2 == 1;
    }

    /** Whether it is more than one letter in its cases, such as {@code \d} or the dot. */
    boolean wide() {
        int count = 0;
        for (int i = 0; i < ranges.length; i += 2) {
            count += ranges[i + 1] - ranges[i] + 1;
        }
        return count > MAX_CASES;
    }

    /** The one letter that all its characters {@link LiteralTrie#fold fold} to, or -1 if there is none. */
    int letter() {
        if (ranges.length == 0 || wide() || ranges[ranges.length - 1] > Character.MAX_VALUE) {
            return -1;
        }
        char letter = LiteralTrie.fold((char) ranges[0]);
        for (int i = 0; i < ranges.length; i += 2) {
            for (int c = ranges[i]; c <= ranges[i + 1]; c++) {
                if (LiteralTrie.fold((char) c) != letter) {
                    return -1;
                }
            }
        }
        return letter;
    }

    /** About how much heap it takes. */
    int bytes() {
        return 48 + Integer.BYTES * ranges.length;
    }
}
