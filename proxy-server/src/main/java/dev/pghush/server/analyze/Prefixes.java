package dev.pghush.server.analyze;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the {@code log_line_prefix} that a line was written with: the given one, a well-known one, or a guess. */
final class Prefixes {
    /** Debian's, which covers PostgreSQL's default, and Amazon's. A guess finds those of the other services. */
    private static final List<String> KNOWN = List.of("%m [%p] %q%u@%d ", "%t:%r:%u@%d:[%p]:");

    private static final int MAX_KEPT = 16;

    /** One with a letter, or of success, or of a class that errors often have. */
    private static final String SQLSTATE =
            "(?:0[0-8]|2[0-8]|3[489]|4[024]|5[3-8]|[023][A-Z]|P0|XX)[0-9P]\\d[0-9A-Z]\\b";

    /** A named value ends at the next name, at a SQLSTATE, or at the marks that end the prefix. */
    private static final String END =
            "(?:[ :;|,]++| - )\\[?\\w++(?: = |=)|[ :;|,>-]*+$|[ :]\\[?" + SQLSTATE + "\\]?[ :]*+$";

    /** What a user's or a database's name seldom has, and what a field behind an application's name looks like. */
    private static final Pattern ODD_NAME = Pattern.compile("[ /:(,|]");

    private static final Pattern ODD_APPLICATION =
            Pattern.compile("[ :,|](?:\\[\\w*+]|\\d++/\\d++|\\d++(?:\\.\\d++){3}\\(|[0-9a-f]{8}\\.[0-9a-f]++\\b)");

    private static final Pattern VALUE = Pattern.compile(String.join(
            "|",
            "(?<time>\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d(?<millis>\\.\\d{3})? (?:[A-Za-z]{2,6}|[-+]\\d{2,4}))",
            "(?<application>\\b(?i:a|app|appname|app_name|application|application_name)(?: = |=)\"?)" + "(?:(?!" + END
                    + ")(?:\\[[^\\]]*+]|[^\"\\]]))*+",
            "(?<named>\\b(?<key>[A-Za-z_]++)(?: = |=)\"?)(?!\\d{4}-\\d\\d-)" + "(?:\\[unknown]|\\[local]|(?:(?!" + END
                    + "| - |[ :]?\\[)[^,\"\\]])*+)",
            "(?<epoch>\\b\\d{10}\\.\\d{3}\\b)",
            "(?<session>\\b[0-9a-f]{8}\\.[0-9a-f]++\\b)",
            "(?<host>\\[local]|\\b\\d++(?:\\.\\d++){3}(?:\\(\\d++\\))?)",
            "(?<login>(?<![\\w.-])[\\w.-]++@[\\w.-]++)",
            "(?<transaction>\\b\\d++/\\d++)",
            "(?<state>\\b(?=0|\\d*+[A-Z])" + SQLSTATE + ")",
            "(?<pid>(?<=\\[)\\d++)",
            "(?<number>\\d++)",
            "%"));

    private final boolean given;

    /** The one that fitted last comes first. */
    private final List<LinePrefix> candidates = new ArrayList<>();

    private final ReadCounts counts;

    /** Whether a line has shown names that can be read in one way only. */
    private boolean proven;

    Prefixes(@Nullable String setting, ReadCounts counts) {
        this.counts = counts;
        given = setting != null;
        // The space at the end of a setting is easily lost on the way to a command line.
        (setting != null ? List.of(setting, setting + " ") : KNOWN)
                .forEach(each -> candidates.add(new LinePrefix(each)));
    }

    /** The prefix that has matched the start of this line, or null if it is not one of PostgreSQL's. */
    @Nullable
    LinePrefix match(String line, int length) {
        for (int i = 0; i < candidates.size(); i++) {
            if (candidates.get(i).matches(line, length)
                    && (given || candidates.get(i).plausible())) {
                if (i > 0) {
                    candidates.add(0, candidates.remove(i));
                }
                return candidates.get(0);
            }
        }
        if (given || length == 0) {
            return null;
        }
        String guess = guess(line.substring(0, length));
        LinePrefix guessed = new LinePrefix(guess);
        if (!guess.matches("(?s).*%[mtnpceud].*") || !guessed.matches(line, length)) {
            return null;
        }
        if (candidates.size() == MAX_KEPT) {
            // The known ones cannot be guessed again, so they stay.
            candidates.removeIf(candidate -> !KNOWN.contains(candidate.toString()));
        }
        if (!guess.contains("%u") && guess.replaceAll("%.|\\w+ ?=", "").matches("(?s).*[A-Za-z]{2}.*")) {
            counts.obscurePrefix = guess;
        }
        candidates.add(0, guessed);
        return guessed;
    }

    /**
     * Looks for a name that may have swallowed a field, as {@code shop psql} may have in {@code etl@shop psql}. A field would
     * be on every line, so one line with plain names settles it.
     */
    void check(LinePrefix prefix, EntryHeader head) {
        if (given
                || proven
                || (head.user() + head.database() + head.application())
                        .replace("[unknown]", "")
                        .isEmpty()) {
            return;
        }
        proven = !ODD_NAME.matcher(head.user() + head.database()).find()
                && !ODD_APPLICATION.matcher(head.application()).find();
        counts.doubtfulPrefix = proven ? "" : prefix.toString();
    }

    /** Puts an escape in the place of each value that can be told by its form or by the word ahead of it. */
    static String guess(String prefix) {
        StringBuilder setting = new StringBuilder();
        Matcher value = VALUE.matcher(prefix);
        for (boolean timed = false; value.find(); timed |= value.group("time") != null) {
            String escape = escape(value, timed);
            if (escape.equals("%p") && setting.indexOf("%p") >= 0) {
                escape = value.group().matches(SQLSTATE) ? "%e" : "%l";
            }
            value.appendReplacement(setting, escape);
        }
        return value.appendTail(setting).toString();
    }

    private static String escape(Matcher value, boolean timed) {
        if (value.group("time") != null) {
            return value.group("millis") != null ? "%m" : timed ? "%s" : "%t";
        } else if (value.group("application") != null) {
            return value.group("application") + "%a";
        } else if (value.group("named") != null) {
            return value.group("named") + escapeFor(value.group("key").toLowerCase(Locale.ROOT));
        }
        List<String> groups = List.of("epoch", "session", "host", "login", "transaction", "state", "pid", "number");
        List<String> escapes = List.of("%n", "%c", "%r", "%u@%d", "%v", "%e", "%p", "%l");
        for (int i = 0; i < groups.size(); i++) {
            if (value.group(groups.get(i)) != null) {
                return escapes.get(i);
            }
        }
        return "%%";
    }

    private static String escapeFor(String key) {
        return switch (key) {
            case "u", "user", "usr", "username", "user_name" -> "%u";
            case "d", "db", "database", "dbname" -> "%d";
            case "client", "host", "rhost", "remote_host", "remote", "connection_source" -> "%r";
            case "pid" -> "%p";
            case "session", "session_id" -> "%c";
            case "vtid", "vxid" -> "%v";
            case "sqlstate", "state", "sql_error_code" -> "%e";
            // The command's tag can be any text, and nothing depends on it.
            default -> "%i";
        };
    }
}
