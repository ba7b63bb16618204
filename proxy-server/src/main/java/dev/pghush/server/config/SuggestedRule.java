package dev.pghush.server.config;

import static java.util.stream.Collectors.joining;

import dev.pghush.rules.internal.text.Printable;
import java.util.List;
import java.util.Set;

/**
 * A rule or a mute that pghush proposes. It becomes text only where it is shown or saved, in the syntax that is needed there.
 *
 * @param action what follows the match: for a rule its action with the options, and for a mute its level
 */
public record SuggestedRule(String name, List<Setting> match, List<Setting> action) {
    /** A key with its value: a string, a number, a boolean, or a list of strings. */
    public record Setting(String key, Object value) {
        /** The keys whose values are pghush's own words, which people write without quotes. */
        private static final Set<String> WORDS = Set.of("severity", "source", "action", "by", "each", "level");

        /** In HOCON. */
        public String hocon() {
            return key + " = " + (WORDS.contains(key) ? value : literal(value));
        }

        private String json() {
            return literal(key) + ": " + literal(value);
        }
    }

    /** On one line, in HOCON. */
    public String hocon() {
        return "{ name = %s, match { %s }, %s }"
                .formatted(
                        literal(name),
                        match.stream().map(Setting::hocon).collect(joining(", ")),
                        action.stream().map(Setting::hocon).collect(joining(", ")));
    }

    /** On one line, in JSON. A HOCON file takes this too. */
    public String json() {
        return "{ \"name\": %s, \"match\": { %s }, %s }"
                .formatted(
                        literal(name),
                        match.stream().map(Setting::json).collect(joining(", ")),
                        action.stream().map(Setting::json).collect(joining(", ")));
    }

    /** A value as both syntaxes write it. */
    private static String literal(Object value) {
        if (value instanceof List<?> values) {
            return values.stream().map(SuggestedRule::literal).collect(joining(", ", "[", "]"));
        }
        return value instanceof String text ? Printable.quoted(text) : value.toString();
    }
}
