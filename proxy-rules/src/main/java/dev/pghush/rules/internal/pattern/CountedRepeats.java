package dev.pghush.rules.internal.pattern;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** RE2/J copies what a counted repeat repeats, and nested repeats can fill the heap before it has compiled them. */
public final class CountedRepeats {
    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "\\{(?<min>[0-9]{1,9})(?:,(?<max>[0-9]{0,9}))?}",
                    "(?<neutral>[*+?]|\\\\Q.*?(?:\\\\E|\\z)|\\(\\?[-a-zA-Z]*\\))",
                    "\\[\\^?]?(?:\\[:\\^?[a-z]+:]|\\\\.|[^]])*+]",
                    "\\\\?."),
            Pattern.DOTALL);

    private CountedRepeats() {}

    /** An upper estimate of how often a part of a pattern is copied. */
    public static long copies(String regex) {
        Deque<Long> enclosing = new ArrayDeque<>();
        long most = 1;
        long latest = 1;
        for (Matcher token = TOKEN.matcher(regex); token.find(); most = Math.max(most, latest)) {
            if (token.group("min") != null) {
                latest = Math.min(Integer.MAX_VALUE, latest * Math.max(count(token, "min"), count(token, "max")));
            } else if (token.group().equals("(")) {
                enclosing.push(most);
                most = latest = 1;
            } else if (token.group().equals(")") && !enclosing.isEmpty()) {
                latest = most;
                most = enclosing.pop();
            } else if (token.group("neutral") == null) {
                latest = 1;
            }
        }
        return most;
    }

    private static long count(Matcher token, String group) {
        String digits = token.group(group);
        return digits == null || digits.isEmpty() ? 1 : Math.max(1, Long.parseLong(digits));
    }
}
