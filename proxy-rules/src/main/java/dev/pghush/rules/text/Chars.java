package dev.pghush.rules.text;

/** What String can do and CharSequence cannot. */
public final class Chars {
    private Chars() {}

    /** Whether the text has this prefix at an index. */
    public static boolean startsWith(CharSequence text, int index, String prefix) {
        if (index + prefix.length() > text.length()) {
            return false;
        }
        for (int i = 0; i < prefix.length(); i++) {
            if (text.charAt(index + i) != prefix.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    /** The first index of a character in a range, or the end of the range. */
    static int find(CharSequence text, char wanted, int start, int end) {
        int at = start;
        while (at < end && text.charAt(at) != wanted) {
            at++;
        }
        return Math.min(at, end);
    }

    /** The character at an index, or NUL outside the text. No text on the wire has a NUL. */
    static char at(CharSequence text, int index) {
        return index >= 0 && index < text.length() ? text.charAt(index) : 0;
    }

    static boolean digit(char c) {
        return c >= '0' && c <= '9';
    }

    static int afterDigits(CharSequence text, int start) {
        int at = start;
        while (digit(at(text, at))) {
            at++;
        }
        return at;
    }
}
