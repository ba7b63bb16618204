package dev.pghush.rules.internal.engine;

import static java.util.stream.Collectors.joining;

import dev.pghush.rules.Example;
import dev.pghush.rules.Explanation;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.engine.Trace.Result;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.match.Subject;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;

/** Puts the trace of a made-up notice into words, with a reason for each rule that the walk passed over. */
public final class Explainer {
    private Explainer() {}

    /** See {@link Explanation#of}. {@code site} is the notice's site id, which its texts alone may not give. */
    public static Explanation explain(RuleSet set, Example example, OptionalLong site, int nth) {
        Subject subject = site.isPresent() ? new Subject((notice, session) -> site.getAsLong()) : new Subject();
        Trace trace = Trace.of(LiveRules.forDryRun(set), subject, example, example, nth);
        Deque<Trace.Step> traced = new ArrayDeque<>(trace.steps());
        List<Explanation.Step> steps = new ArrayList<>();
        Trace.Step decider = null;
        for (Rule rule : set.rules()) {
            if (traced.isEmpty() && trace.decided()) {
                break;
            }
            Trace.Step step = !traced.isEmpty() && traced.element().rule().equals(rule) ? traced.remove() : null;
            steps.add(new Explanation.Step(
                    rule.name(), step == null ? whyNot(rule, subject.bind(example, example)) : effect(step)));
            if (step != null && step.result() != Result.UNDECIDED && rule.mode() == Mode.ENFORCE) {
                decider = step;
            }
        }
        return new Explanation(
                decider != null && decider.result() == Result.REFUSED
                        ? Explanation.Outcome.SUPPRESS
                        : Explanation.Outcome.PASS,
                decider == null ? null : decider.rule().name(),
                steps);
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

    private static String effect(Trace.Step step) {
        Rule rule = step.rule();
        String matches = "matches (" + rule.action() + ")";
        if (step.result() == Result.UNDECIDED) {
            return "leaves it alone: the steps for one notice ran out";
        } else if (rule.mode() == Mode.OBSERVE) {
            return matches + ", but only observes";
        } else if (step.result() == Result.REFUSED) {
            return matches + " and suppresses it";
        }
        return matches + " and lets it through" + (LiveRule.trims(rule) ? ", trimmed" : "")
                + (rule.continues() ? ", on to the later rules" : "");
    }
}
