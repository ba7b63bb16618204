package dev.pghush.rules.text;

/** A pattern for a whole name, in which {@code *} is any run of characters and {@code ?} is one. */
public record Glob(String pattern) {
    /** Whether the name fits. */
    public boolean matches(CharSequence name) {
        return matches(name, 0, name.length());
    }

    /** Whether this part of a text fits. */
    public boolean matches(CharSequence text, int start, int end) {
        int next = 0;
        int star = -1;
        int resume = start;
        for (int at = start; at < end; ) {
            char wanted = next < pattern.length() ? pattern.charAt(next) : 0;
            if (wanted == '*') {
                star = next++;
                resume = at;
            } else if (wanted == '?' || wanted == text.charAt(at)) {
                next++;
                at++;
            } else if (star >= 0) {
                next = star + 1;
                at = ++resume;
            } else {
                return false;
            }
        }
        while (next < pattern.length() && pattern.charAt(next) == '*') {
            next++;
        }
        return next == pattern.length();
    }
}
