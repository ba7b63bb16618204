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
}
