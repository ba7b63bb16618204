package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the statements in some SQL that set or reset {@code pghush.mode}. The server tells nothing of that setting. */
final class ModeCommands {
    /** What a statement does to the setting. */
    enum Change {
        OBSERVE,
        ENFORCE,
        RESET;

        static Change to(String value) {
            return switch (value.toLowerCase(Locale.ROOT)) {
                case "observe", "off" -> OBSERVE;
                case "default" -> RESET;
                default -> ENFORCE;
            };
        }
    }

    /**
     * One such statement.
     *
     * @param index how many statements come before it in its SQL
     * @param local whether it holds only to the end of the transaction
     */
    record Command(int index, Change change, boolean local) {}

    private static final String PREFIX = "pghush";
    private static final int MAX_COMMAND = 100;

    /** A semicolon counts only outside comments, strings and names. Each of those may be cut off. */
    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "(?<blank>\\s++|--[^\\n]*+|/\\*.*?(?:\\*/|\\z))",
                    "[eE]'(?:[^'\\\\]++|\\\\.|'')*+'?|'[^']*+'?|\"[^\"]*+\"?",
                    "(?<tag>\\$(?:[a-zA-Z_]\\w*+)?\\$).*?(?:\\k<tag>|\\z)",
                    "\\w[\\w$]*+|."),
            Pattern.DOTALL);

    private static final String NAME = "\"?pghush\"? ?\\. ?\"?mode\"?";
    private static final Pattern COMMAND = Pattern.compile(
            "set (?:session |(?<local>local ))?" + NAME
                    + " ?(?:=|to\\b) ?(?:e?'|\"|\\$\\$)?(?<value>\\w*)['\"$]*|reset " + NAME + "|reset all|discard all",
            Pattern.CASE_INSENSITIVE);

    private ModeCommands() {}

    /** Whether the SQL names one of pghush's settings. Every query is asked this, so it looks only ahead of each dot. */
    static boolean mentioned(ByteBuf sql, int start, int end) {
        for (int dot = start; (dot = sql.indexOf(dot, end, (byte) '.') + 1) > 0; ) {
            int wordEnd = dot > start + 1 && sql.getByte(dot - 2) == '"' ? dot - 2 : dot - 1;
            if (SqlWord.standsAt(PREFIX, wordEnd - PREFIX.length(), sql, start, end)) {
                return true;
            }
        }
        return false;
    }

    /** The commands in SQL that ends at a NUL, or else at {@code end}. */
    static List<Command> in(ByteBuf sql, int start, int end) {
        int nul = sql.indexOf(start, end, (byte) 0);
        Matcher token = TOKEN.matcher(sql.toString(start, (nul < 0 ? end : nul) - start, ISO_8859_1) + "\n;");
        List<Command> commands = new ArrayList<>();
        StringBuilder statement = new StringBuilder();
        for (int index = 0; token.find(); ) {
            if (token.group().equals(";")) {
                Command command = parse(statement.toString().strip(), index);
                if (command != null) {
                    commands.add(command);
                }
                index += statement.isEmpty() ? 0 : 1;
                statement.setLength(0);
            } else if (token.group("blank") == null) {
                statement.append(statement.length() < MAX_COMMAND ? token.group() : "");
            } else if (!statement.isEmpty() && statement.charAt(statement.length() - 1) != ' ') {
                statement.append(' ');
            }
        }
        return commands;
    }

    private static @Nullable Command parse(String statement, int index) {
        Matcher command = COMMAND.matcher(statement);
        if (!command.matches()) {
            return null;
        }
        String value = command.group("value");
        return new Command(index, value == null ? Change.RESET : Change.to(value), command.group("local") != null);
    }
}
