package dev.pghush.rules.internal.tally;

/** Copies a text of a notice, as far as it is worth keeping. */
public final class Excerpt {
    private static final String SHORTENED = " [...]";

    private Excerpt() {}

    /** The text, or else its first so many characters and a mark. */
    public static String of(CharSequence text, int most) {
        if (text.length() <= most) {
            return text.toString();
        }
        return text.subSequence(0, most - (Character.isHighSurrogate(text.charAt(most - 1)) ? 1 : 0)) + SHORTENED;
    }
}
