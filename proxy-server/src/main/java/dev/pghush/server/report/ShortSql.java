package dev.pghush.server.report;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A statement's text for one line. It keeps what follows FROM, since an ORM's list of columns says little. */
public record ShortSql(String start, String from) {
    private static final int LENGTH = 110;
    private static final int FROM_LENGTH = 70;
    private static final Pattern FROM = Pattern.compile("(?<! distinct) from ", Pattern.CASE_INSENSITIVE);

    /** The columns of a RETURNING, and those of an INSERT. */
    private static final Pattern COLUMNS = Pattern.compile("(?i) returning .*|(?<=^insert into .{1,200}) \\(.*");

    /** Takes a text apart as it is. {@code from} is empty if it has no FROM. */
    public static ShortSql split(String sql) {
        Matcher from = FROM.matcher(sql);
        while (from.find()) {
            if (!closesABracket(sql.substring(from.start()))) {
                return new ShortSql(sql.substring(0, from.start()), sql.substring(from.start()));
            }
        }
        return new ShortSql(sql, "");
    }

    /** Whether this may be an earlier statement with more columns, as an ORM writes it after a migration. */
    public boolean widens(ShortSql earlier) {
        if (from.isEmpty()) {
            return withoutColumns(start).equals(withoutColumns(earlier.start));
        }
        String firstColumn = earlier.start.replaceFirst("^\\S+ ?", "").split(",| \\.\\.\\.", 2)[0];
        return withoutColumns(from).equals(withoutColumns(earlier.from))
                && (start.contains(firstColumn) || start.endsWith("*"));
    }

    /** Shortens a text. What is kept from its FROM on does not depend on what stands before. */
    public static String of(String sql) {
        ShortSql whole = split(sql);
        String from = cut(whole.from, FROM_LENGTH);
        return cut(whole.start, LENGTH - from.length()) + from;
    }

    /** Then a FROM at its start is that of a subquery, or of a function such as extract. A gap may have lost any brackets. */
    private static boolean closesABracket(String rest) {
        int depth = 0;
        for (int i = 0; i < rest.length() && depth >= 0 && !rest.startsWith(" ...", i); i++) {
            depth += rest.charAt(i) == '(' ? 1 : rest.charAt(i) == ')' ? -1 : 0;
        }
        return depth < 0;
    }

    private static String withoutColumns(String sql) {
        return COLUMNS.matcher(sql).replaceFirst("");
    }

    private static String cut(String text, int length) {
        if (text.codePointCount(0, text.length()) <= length) {
            return text;
        }
        int space = text.lastIndexOf(' ', length);
        return text.substring(0, space > length / 2 ? space : text.offsetByCodePoints(0, length)) + " ...";
    }
}
