package dev.pghush.rules;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.match.Subject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the engine does with a notice, and why.
 *
 * @param rule the rule that decides, if any
 * @param steps what each rule up to that one makes of the notice
 */
public record Explanation(Outcome outcome, @Nullable String rule, List<Step> steps) {
    /** The fate of a notice. */
    public enum Outcome {
        PASS,
        SUPPRESS
    }

    /** One rule's part. */
    public record Step(String rule, String finding) {}

    private static final class Findings implements SessionRules.Trace {
        final Map<String, Boolean> matched = new HashMap<>();
        final Set<String> undecided = new HashSet<>();

        @Override
        public void matched(Rule rule, boolean admitted) {
            matched.put(rule.name(), admitted);
        }

        @Override
        public void undecided(Rule rule, Notice notice) {
            undecided.add(rule.name());
        }
    }

    /**
     * Runs the engine, as if the set's mode were {@code enforce}.
     *
     * @param nth which of a burst of equal notices, all at one instant, to explain
     */
    public static Explanation of(RuleSet set, Example example, int nth) {
        RuleSet enforced = new RuleSet(set.rules(), set.mutes(), Mode.ENFORCE, set.summary(), set.heartbeat());
        SessionRules rules = new RuleEngine(enforced, 1, new Books(), List.of()).rulesFor(example);
        Findings findings = new Findings();
        for (int i = 1; i < nth; i++) {
            rules.judge(example, 0, findings);
        }
        findings = new Findings();
        Verdict verdict = rules.judge(example, 0, findings);

        Subject subject = new Subject();
        List<Step> steps = new ArrayList<>();
        String decider = null;
        for (Rule rule : set.rules()) {
            if (findings.undecided.contains(rule.name())) {
                steps.add(new Step(rule.name(), "leaves it alone: the steps for one notice ran out"));
                if (rule.endsSearch(false)) {
                    break;
                }
                continue;
            }
            subject.bind(example, example);
            Boolean admitted = findings.matched.get(rule.name());
            steps.add(new Step(rule.name(), admitted == null ? whyNot(rule, subject) : effect(rule, admitted)));
            if (admitted != null && rule.mode() == Mode.ENFORCE) {
                decider = rule.name();
                if (rule.endsSearch(admitted)) {
                    break;
                }
            }
        }
        return new Explanation(verdict.suppression() != null ? Outcome.SUPPRESS : Outcome.PASS, decider, steps);
    }

    private static String whyNot(Rule rule, Subject subject) {
        List<MatchKey> failing = rule.match().failing(subject);
        if (!failing.isEmpty()) {
            return "does not match: it wants "
                    + failing.stream().map(rule.match()::describe).collect(joining(" and "));
        }
        return subject.vital()
                ? "skipped: the server's crash and shutdown warnings always pass"
                : "skipped: this is the server's own warning, and the rule lacks include-server-warnings";
    }

    private static String effect(Rule rule, boolean admitted) {
        String matches = "matches (" + rule.action() + ")";
        if (rule.mode() == Mode.OBSERVE) {
            return matches + ", but only observes";
        }

        return !admitted
                ? matches + " and suppresses it"
                : matches + " and lets it through" + (rule.trims() ? ", trimmed" : "")
                        + (rule.continues() ? ", on to the later rules" : "");
    }
}
