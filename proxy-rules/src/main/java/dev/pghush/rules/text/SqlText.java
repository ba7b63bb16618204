package dev.pghush.rules.text;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Removes the literals and comments from SQL, which may be cut off anywhere. */
public final class SqlText {
    private static final int MAX_LENGTH = 200;

    /**
     * An unfinished literal runs to the end. A backslash in a plain string escapes or not by a server setting, so such a
     * string runs to the end too; so does a comment that nests.
     */
    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "(?<blank>\\s++|--[^\\n]*+|/\\*(?:[^*/]++|\\*(?!/)|/(?!\\*))*+(?:\\*/|.*))",
                    "(?<literal>[eE]'(?:[^'\\\\]++|\\\\.|'')*+(?:'|.*)|'(?:[^'\\\\]++|'')*+(?:'|.*)"
                            + "|(?<tag>\\$(?:[\\p{L}_][\\p{L}\\w]*+)?\\$).*?(?:\\k<tag>|\\z)|\\.?\\d[\\w.]*+)",
                    "\"[^\"]*+\"?|[\\p{L}_$][\\p{L}\\w$]*+|."),
            Pattern.DOTALL);

    private SqlText() {}

    /** The statement on one line, with a question mark for each literal. */
    public static String withoutLiterals(String sql) {
        StringBuilder out = new StringBuilder();
        for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
            if (out.length() >= MAX_LENGTH) {
                return out + "...";
            } else if (token.group("blank") == null) {
                out.append(token.group("literal") != null ? "?" : token.group());
            } else if (!out.isEmpty() && out.charAt(out.length() - 1) != ' ') {
                out.append(' ');
            }
        }
        return out.toString().strip();
    }
}
