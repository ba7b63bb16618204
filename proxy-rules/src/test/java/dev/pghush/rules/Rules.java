package dev.pghush.rules;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Short ways to make rules and notices. */
final class Rules {
    private Rules() {}

    static Rule rule(String name, Action action, Mode mode, boolean continues) {
        return new Rule(
                name, new Match(new TreeMap<>()), action, mode, continues, false, Set.of(), Rule.WHOLE, 0, false, true);
    }

    /** A rule for the messages that have a pattern. */
    static Rule onMessage(String name, String pattern, Action action, Mode mode) {
        Match match = new Match(new TreeMap<>(Map.of(MatchKey.MESSAGE, List.of(MatchKey.MESSAGE.term(pattern)))));
        return new Rule(name, match, action, mode, false, false, Set.of(), Rule.WHOLE, 0, false, true);
    }

    static RuleSet set(Mode mode, List<Rule> rules) {
        return new RuleSet(rules, List.of(), mode, true, Duration.ZERO);
    }

    static RuleSet only(Action action) {
        return set(Mode.ENFORCE, List.of(rule("only", action, Mode.ENFORCE, false)));
    }

    static RuleEngine engine(RuleSet rules, int keys) {
        return new RuleEngine(rules, keys, new Books(), List.of());
    }

    static Example notice(String user, String message, int bytes) {
        SessionIdentity who = new SessionIdentity(user, "db", "", InetAddress.getLoopbackAddress());
        return new Example(Severity.NOTICE, Source.RAISE, Map.of(Field.MESSAGE, message), Phase.STATEMENT, who, bytes);
    }

    /** Whether a notice passes in a new session. */
    static boolean passes(RuleEngine engine, Example notice, long now) {
        return engine.open(notice).judge(notice, now).suppression() == null;
    }
}
