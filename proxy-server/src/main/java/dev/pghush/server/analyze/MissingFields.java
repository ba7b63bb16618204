package dev.pghush.server.analyze;

import dev.pghush.core.policy.Severity;
import dev.pghush.rules.Mute;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.syntax.Words;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What a log's notices have never shown. A server logs only what it is told to, and the rest must not be taken for absent. */
final class MissingFields {
    /** The escape of {@code log_line_prefix} that gives what a key matches. */
    private static final Map<MatchKey, String> ESCAPES = new EnumMap<>(Map.of(
            MatchKey.USER,
            "%u",
            MatchKey.DATABASE,
            "%d",
            MatchKey.APPLICATION,
            "%a",
            MatchKey.CLIENT,
            "%h",
            MatchKey.SQLSTATE,
            "%e"));

    private final Set<MatchKey> shown = EnumSet.noneOf(MatchKey.class);
    private boolean any;
    private boolean belowWarning;

    /** Takes a notice of the server's own sessions. Those of links are logged whatever the settings. */
    void see(Entry notice, Severity severity) {
        any = true;
        belowWarning |= severity != Severity.WARNING;
        note(MatchKey.USER, notice.head.user());
        note(MatchKey.DATABASE, notice.head.database());
        note(MatchKey.APPLICATION, notice.head.application());
        note(MatchKey.CLIENT, notice.head.client());
        note(MatchKey.SQLSTATE, notice.get(EntryPart.SQLSTATE));
        note(MatchKey.CONTEXT, notice.get(EntryPart.CONTEXT));
    }

    /** Whether the log may be at the default level, which leaves out all notices but warnings. */
    boolean onlyWarnings() {
        return !belowWarning;
    }

    /** Whether the log may be terse. A RAISE then looks like a notice of the server's. */
    boolean noContext() {
        return belowWarning && !shown.contains(MatchKey.CONTEXT);
    }

    /** A sentence for each gap that matters under some rules. */
    List<String> warnings(RuleSet rules) {
        List<String> warnings = new ArrayList<>();
        if (noContext()) {
            warnings.add(
                    "No notice has a CONTEXT. If log_error_verbosity is terse, functions cannot be named, and the bytes on the wire are too low.");
        }
        List<Match> matches = Stream.concat(
                        rules.rules().stream().map(Rule::match),
                        rules.mutes().stream().map(Mute::match))
                .toList();
        ESCAPES.forEach((key, escape) -> {
            if (any
                    && !shown.contains(key)
                    && matches.stream().anyMatch(match -> match.terms().containsKey(key))) {
                warnings.add(
                        "No notice in the log has its %s, so what is said of rules on that can be wrong. Put %s into log_line_prefix."
                                .formatted(Words.of(key), escape));
            }
        });
        return warnings;
    }

    private void note(MatchKey key, String value) {
        if (!value.isEmpty()) {
            shown.add(key);
        }
    }
}
