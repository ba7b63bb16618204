package dev.pghush.server.report;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A statement's text for one line. It keeps what follows FROM, since an ORM's list of columns says little. */
public record ShortSql(String start, String from) {
    private static final int LENGTH = 110;
    private static final int FROM_LENGTH = 70;
    private static final Pattern FROM = Pattern.compile(" from ", Pattern.CASE_INSENSITIVE);

    /** Takes a text apart as it is. {@code from} is empty if it has no FROM. */
    public static ShortSql split(String sql) {
        Matcher from = FROM.matcher(sql);
        int at = from.find() ? from.start() : sql.length();
        return new ShortSql(sql.substring(0, at), sql.substring(at));
    }

    /** Shortens a text. What is kept from its FROM on does not depend on what stands before. */
    public static String of(String sql) {
        ShortSql whole = split(sql);
        String from = cut(whole.from, FROM_LENGTH);
        return cut(whole.start, LENGTH - from.length()) + from;
    }

    private static String cut(String text, int length) {
        if (text.codePointCount(0, text.length()) <= length) {
            return text;
        }
        int space = text.lastIndexOf(' ', length);
        return text.substring(0, space > length / 2 ? space : text.offsetByCodePoints(0, length)) + " ...";
    }
}
