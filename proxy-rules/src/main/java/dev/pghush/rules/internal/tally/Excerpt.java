package dev.pghush.rules.internal.tally;

import java.util.LinkedHashMap;
import java.util.Map;

/** Copies a text of a notice, as far as it is worth keeping. */
public final class Excerpt {
    private static final String SHORTENED = " [...]";

    /** A map's entry and its string, without the characters. */
    private static final int FIELD_BYTES = 96;

    private Excerpt() {}

    /** The text, or else its first so many characters and a mark. */
    public static String of(CharSequence text, int most) {
        if (text.length() <= most) {
            return text.toString();
        }
        return text.subSequence(0, most - (Character.isHighSurrogate(text.charAt(most - 1)) ? 1 : 0)) + SHORTENED;
    }

    /** The same for each of some fields. */
    public static Map<String, String> of(Map<String, String> fields, int most) {
        Map<String, String> kept = new LinkedHashMap<>();
        fields.forEach((name, text) -> kept.put(name, of(text, most)));
        return kept;
    }

    /** What some fields take of the heap. */
    public static int heapBytes(Map<String, String> fields) {
        return fields.values().stream()
                .mapToInt(text -> FIELD_BYTES + Character.BYTES * text.length())
                .sum();
    }
}
