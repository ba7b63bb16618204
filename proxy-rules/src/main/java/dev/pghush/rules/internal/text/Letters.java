package dev.pghush.rules.internal.text;

/** Small steps through a text, for code that may not allocate. */
public final class Letters {
    private Letters() {}

    /** The first index of a character in a range, or the end of the range. */
    public static int find(CharSequence text, char wanted, int start, int end) {
        int at = start;
        while (at < end && text.charAt(at) != wanted) {
            at++;
        }
        return Math.min(at, end);
    }

    /** The character at an index, or NUL outside the text. No text on the wire has a NUL. */
    public static char at(CharSequence text, int index) {
        return index >= 0 && index < text.length() ? text.charAt(index) : 0;
    }

    /** Whether it is an ASCII digit. */
    public static boolean digit(char c) {
        return c >= '0' && c <= '9';
    }

    /** Whether it is a hexadecimal digit. */
    public static boolean hexDigit(char c) {
        return digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
    }

    /** The index behind a text of this shape, or {@code start} if there is none. A 9 is any digit, and an x a hexadecimal one. */
    public static int afterShape(CharSequence text, int start, String shape) {
        for (int i = 0; i < shape.length(); i++) {
            char c = at(text, start + i);
            char wanted = shape.charAt(i);
            if (!(wanted == '9' ? digit(c) : wanted == 'x' ? hexDigit(c) : c == wanted)) {
                return start;
            }
        }
        return start + shape.length();
    }

    /** The index behind a run of digits. */
    public static int afterDigits(CharSequence text, int start) {
        int at = start;
        while (digit(at(text, at))) {
            at++;
        }
        return at;
    }
}
