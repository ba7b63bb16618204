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

    private static final Pattern VALUE = Pattern.compile(String.join(
            "|",
            "(?<time>\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d(?<millis>\\.\\d{3})? (?:[A-Za-z]{2,6}|[-+]\\d{2,4}))",
            "(?<named>\\b(?<key>[A-Za-z_]++) ?= ?\"?)(?!\\d{4}-\\d\\d-)"
                    + "(?:\\[unknown]|\\[local]|(?:(?! \\w++ ?=| - | $)[^,\"\\]])*+)",
            "(?<epoch>\\b\\d{10}\\.\\d{3}\\b)",
            "(?<session>\\b[0-9a-f]{8}\\.[0-9a-f]++\\b)",
            "(?<host>\\[local]|\\b\\d++(?:\\.\\d++){3}(?:\\(\\d++\\))?)",
            "(?<login>(?<![\\w.-])[\\w.-]++@[\\w.-]++)",
            "(?<transaction>\\b\\d++/\\d++)",
            "(?<pid>(?<=\\[)\\d++)",
            "(?<number>\\d++)",
            "%"));

    private final boolean given;

    /** The one that fitted last comes first. */
    private final List<LinePrefix> candidates = new ArrayList<>();

    Prefixes(@Nullable String setting) {
        given = setting != null;
        // The space at the end of a setting is easily lost on the way to a command line.
        (setting != null ? List.of(setting, setting + " ") : KNOWN)
                .forEach(each -> candidates.add(new LinePrefix(each)));
    }

    /** The prefix that has matched the start of this line, or null if it is not one of PostgreSQL's. */
    @Nullable
    LinePrefix match(String line, int length) {
        for (int i = 0; i < candidates.size(); i++) {
            if (candidates.get(i).matches(line, length)) {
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
        candidates.add(0, guessed);
        return guessed;
    }

    /** Puts an escape in the place of each value that can be told by its form or by the word ahead of it. */
    static String guess(String prefix) {
        StringBuilder setting = new StringBuilder();
        Matcher value = VALUE.matcher(prefix);
        for (boolean timed = false; value.find(); timed |= value.group("time") != null) {
            value.appendReplacement(setting, escape(value, timed));
        }
        return value.appendTail(setting).toString();
    }

    private static String escape(Matcher value, boolean timed) {
        if (value.group("time") != null) {
            return value.group("millis") != null ? "%m" : timed ? "%s" : "%t";
        } else if (value.group("named") != null) {
            return value.group("named") + escapeFor(value.group("key").toLowerCase(Locale.ROOT));
        }
        List<String> groups = List.of("epoch", "session", "host", "login", "transaction", "pid", "number");
        List<String> escapes = List.of("%n", "%c", "%r", "%u@%d", "%v", "%p", "%l");
        for (int i = 0; i < groups.size(); i++) {
            if (value.group(groups.get(i)) != null) {
                return escapes.get(i);
            }
        }
        return "%%";
    }

    private static String escapeFor(String key) {
        return switch (key) {
            case "user", "usr", "username", "user_name" -> "%u";
            case "db", "database", "dbname" -> "%d";
            case "app", "appname", "application", "application_name" -> "%a";
            case "client", "host", "remote", "connection_source" -> "%r";
            case "pid" -> "%p";
            case "session", "session_id" -> "%c";
            case "vtid", "vxid" -> "%v";
            case "sqlstate", "sql_error_code" -> "%e";
            // The command's tag can be any text, and nothing depends on it.
            default -> "%i";
        };
    }
}
