package dev.pghush.rules.text;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What can be told about a regular expression without running it.
 *
 * @param literal a text that every match contains, perhaps the empty one
 * @param copies an upper estimate of how often counted repeats copy a part of the pattern
 */
record PatternShape(String literal, long copies) {
    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "(?<plain>[^\\\\\\[\\](){}|*+?.^$]|\\\\\\p{Punct})",
                    "(?<repeat>[*?]|\\{(?<min>[0-9]{1,9})(?:,(?<max>[0-9]{0,9}))?})",
                    "(?<quoted>\\\\Q.*?(?:\\\\E|\\z))",
                    "\\[\\^?]?(?:\\[:\\^?[a-z]+:]|\\\\.|[^]])*+]",
                    "(?<flags>\\(\\?[-a-zA-Z]*\\))",
                    "\\\\[dDsSwWbBAznrt]",
                    "(?<escape>\\\\.)",
                    "."),
            Pattern.DOTALL);

    static PatternShape of(String regex) {
        String longest = "";
        StringBuilder run = new StringBuilder();
        boolean certain = true;
        Deque<Long> enclosing = new ArrayDeque<>();
        long most = 1;
        long latest = 1;
        for (Matcher token = TOKEN.matcher(regex); token.find(); ) {
            String text = token.group();
            if (token.group("plain") != null && enclosing.isEmpty()) {
                run.appendCodePoint(text.codePointBefore(text.length()));
                latest = 1;
                continue;
            }
            if (token.group("repeat") != null || text.equals("+")) {
                if (!run.isEmpty()) {
                    run.setLength(run.offsetByCodePoints(run.length(), -1));
                }
                latest = Math.min(Integer.MAX_VALUE, latest * Math.max(count(token, "min"), count(token, "max")));
            } else if (text.equals("(")) {
                enclosing.push(most);
                most = latest = 1;
            } else if (text.equals(")") && !enclosing.isEmpty()) {
                latest = most;
                most = enclosing.pop();
            } else if (token.group("flags") == null && token.group("quoted") == null) {
                latest = 1;
            }
            most = Math.max(most, latest);
            certain &= token.group("flags") == null
                    && token.group("quoted") == null
                    && token.group("escape") == null
                    && !(text.equals("|") && enclosing.isEmpty());
            longest = run.length() > longest.length() ? run.toString() : longest;
            run.setLength(0);
        }
        return new PatternShape(!certain ? "" : run.length() > longest.length() ? run.toString() : longest, most);
    }

    private static long count(Matcher token, String group) {
        String digits = token.group(group);
        return digits == null || digits.isEmpty() ? 1 : Math.max(1, Long.parseLong(digits));
    }
}
