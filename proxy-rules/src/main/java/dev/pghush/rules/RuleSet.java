package dev.pghush.rules;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.site.VitalWarnings;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.text.TextPattern;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that the engine applies at one time.
 *
 * @param summary whether clients are told what they lose
 * @param heartbeat the silence after which they are told early; zero for never
 * @param sessionOverride whether a session may switch the rules off for itself, with {@code SET pghush.mode}
 */
public record RuleSet(
        List<Rule> rules, List<Mute> mutes, Mode mode, boolean summary, Duration heartbeat, boolean sessionOverride) {
    /** The names that a link to another server has from its first packet on. */
    private static final List<String> LINKS = List.of("dblink", "postgres_fdw");

    /** A set that no session can switch off. */
    public RuleSet(List<Rule> rules, List<Mute> mutes, Mode mode, boolean summary, Duration heartbeat) {
        this(rules, mutes, mode, summary, heartbeat, false);
    }

    /** The first mute that fits a session, whatever the mode. */
    public Optional<Mute> muteFor(SessionIdentity session) {
        return mutes.stream().filter(mute -> mute.match().fits(session)).findFirst();
    }

    /** A sentence for each mute that can miss the sessions that it is meant for. */
    public List<String> muteWarnings() {
        return mutes.stream()
                .filter(mute -> mute.match().terms().containsKey(MatchKey.APPLICATION)
                        && !mute.match().onlyAllows(MatchKey.APPLICATION, LINKS))
                .map(
                        mute -> "mute \"" + mute.name()
                                + "\" sees only an application name in the start-up packet; pgjdbc and PgBouncer set theirs later, so match their user instead")
                .toList();
    }

    /** A sentence for each rule that can never match, by the rule's name. */
    public Map<String, String> unreachable() {
        Map<String, String> reasons = new LinkedHashMap<>();
        for (int i = 0; i < rules.size(); i++) {
            Rule rule = rules.get(i);
            Match match = rule.match();
            boolean serverWarnings = match.onlyAllows(MatchKey.SEVERITY, List.of("warning"))
                    && match.onlyAllows(MatchKey.SOURCE, List.of("server"));
            if (serverWarnings && match.onlyAllows(MatchKey.SQLSTATE, VitalWarnings.SQLSTATES)) {
                reasons.put(rule.name(), "the server's crash and shutdown warnings always pass");
            } else if (serverWarnings && !rule.includeServerWarnings()) {
                reasons.put(
                        rule.name(),
                        "it is about the server's own warnings, which needs include-server-warnings = true");
            } else {
                rules.subList(0, i).stream()
                        .filter(earlier -> earlier.decides() && earlier.match().covers(match))
                        .filter(earlier -> earlier.includeServerWarnings() || !rule.includeServerWarnings())
                        .findFirst()
                        .ifPresent(earlier -> reasons.put(
                                rule.name(),
                                "the earlier rule \"" + earlier.name()
                                        + "\" takes all of its notices; move it above that one"));
            }
        }
        return reasons;
    }

    /** A sentence for each pattern that can use up the steps for a notice, and one if they do not all stay compiled. */
    public List<String> patternWarnings() {
        List<String> warnings = new ArrayList<>();
        for (Rule rule : rules) {
            rule.match().patterns().stream()
                    .filter(TextPattern::costly)
                    .findFirst()
                    .ifPresent(pattern -> warnings.add("rule \"" + rule.name()
                            + "\" can run out of steps on a long notice, which it then leaves alone; use * or + for the counted repeats in `"
                            + pattern + "`, or fewer alternatives"));
        }
        long bytes = rules.stream()
                .flatMap(rule -> rule.match().patterns().stream())
                .mapToLong(TextPattern::programBytes)
                .sum();
        if (bytes > HeapShares.PATTERNS) {
            warnings.add(
                    "the compiled patterns take " + Figures.bytes(bytes) + ", and this heap keeps "
                            + Figures.bytes(HeapShares.PATTERNS)
                            + "; the rest are compiled when needed, which is slow, so use * or + for counted repeats, or give the process more memory");
        }
        return warnings;
    }
}
