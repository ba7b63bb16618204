package dev.pghush.rules.attribution;

/** Copies a text of a notice, as far as it is worth keeping. */
final class Excerpt {
    private static final String SHORTENED = " [...]";

    private Excerpt() {}

    /** The text, or else its first so many characters and a mark. */
    static String of(CharSequence text, int most) {
        if (text.length() <= most) {
            return text.toString();
        }
        return text.subSequence(0, most - (Character.isHighSurrogate(text.charAt(most - 1)) ? 1 : 0)) + SHORTENED;
    }
}
