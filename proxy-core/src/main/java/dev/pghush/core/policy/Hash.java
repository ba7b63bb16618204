package dev.pghush.core.policy;

import org.jspecify.annotations.Nullable;

/** A 64-bit hash that is built up piece by piece, without allocating. */
public final class Hash {
    /** The hash of nothing. */
    public static final long EMPTY = 0xcbf29ce484222325L;

    private static final long MULTIPLIER = 0x9e3779b97f4a7c15L;

    private Hash() {}

    /** Adds a number. */
    public static long add(long hash, long value) {
        long mixed = (hash ^ value) * MULTIPLIER;
        return mixed ^ (mixed >>> 29);
    }

    /** Adds a text, or its absence. */
    public static long add(long hash, @Nullable CharSequence text) {
        return text == null ? add(hash, -1) : add(hash, text, 0, text.length());
    }

    /** Adds a part of a text, four characters at a time. */
    public static long add(long hash, CharSequence text, int start, int end) {
        long result = hash;
        long word = 0;
        for (int i = start; i < end; i++) {
            word = word << Character.SIZE | text.charAt(i);
            if (((i - start) & 3) == 3) {
                result = add(result, word);
            }
        }
        return add(add(result, word), end - start);
    }
}
