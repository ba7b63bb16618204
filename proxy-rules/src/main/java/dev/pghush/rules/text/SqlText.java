package dev.pghush.rules.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.internal.sql.SqlLexer;

/** Removes the literals and comments from SQL, which may be cut off anywhere. */
public final class SqlText {
    private static final int MAX_LENGTH = 200;

    private final SqlLexer lexer = new SqlLexer(this::add, true);
    private final StringBuilder out = new StringBuilder();
    private boolean ended;

    private SqlText() {}

    /** The statement on one line, with a question mark for each literal. */
    public static String withoutLiterals(String sql) {
        SqlText text = new SqlText();
        byte[] bytes = sql.getBytes(UTF_8);
        text.lexer.read(bytes, 0, bytes.length);
        text.lexer.finish();
        return text.out.toString();
    }

    private void add(SqlLexer.Token token) {
        if (ended) {
            return;
        }
        boolean full = out.length() >= MAX_LENGTH;
        String text = new String(lexer.text(), 0, lexer.length(), UTF_8);
        out.append(lexer.spaced() && !out.isEmpty() && !full ? " " : "");
        out.append(
                full
                        ? "..."
                        : switch (token) {
                            case STRING, NUMBER -> "?";
                            case PARAMETER -> "$" + text;
                            case QUOTED_NAME -> '"' + text.replace("\"", "\"\"") + '"';
                            case WORD, SYMBOL -> text;
                        });
        ended = full || lexer.doubtful();
    }
}
