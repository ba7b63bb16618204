package dev.pghush.rules.internal.engine;

import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.rules.Rule;
import dev.pghush.rules.limit.Gate;
import dev.pghush.rules.match.Subject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the rules did with one notice on a dry run, which has limits of its own and counts nowhere.
 *
 * @param steps the rules that matched or could not tell, in order
 * @param decided whether the last of them ended the walk
 */
public record Trace(List<Step> steps, boolean decided) {
    /** What a rule made of the notice. */
    public enum Result {
        ADMITTED,
        REFUSED,
        /** The steps for the notice ran out. */
        UNDECIDED
    }

    /** One rule's part. */
    public record Step(Rule rule, Result result) {}

    /** Walks the rules with a burst of {@code nth} equal notices, all at one instant, and traces the last. */
    static Trace of(LiveRules rules, Subject subject, Notice notice, SessionView session, int nth) {
        Recorder recorder = new Recorder();
        Walk walk = new Walk(subject);
        long[] fitting = rules.fitting(session.identity()).toLongArray();
        for (int i = 0; i < nth; i++) {
            recorder.steps.clear();
            walk.judge(rules, fitting, notice, session, recorder, 0);
        }
        List<Step> steps = List.copyOf(recorder.steps);
        return new Trace(
                steps, steps.stream().anyMatch(step -> LiveRule.endsWalk(step.rule, step.result == Result.ADMITTED)));
    }

    private static final class Recorder implements Walk.Visitor {
        final List<Step> steps = new ArrayList<>();
        private final Map<Integer, Gate> gates = new HashMap<>();

        @Override
        public boolean admits(LiveRules rules, int index, Subject subject, long now) {
            Rule rule = rules.all[index].rule();
            boolean admitted = gates.computeIfAbsent(
                            index, any -> rule.action().start(1).get())
                    .admit(subject, now);
            steps.add(new Step(rule, admitted ? Result.ADMITTED : Result.REFUSED));
            return admitted;
        }

        @Override
        public void undecided(Rule rule, Notice notice) {
            steps.add(new Step(rule, Result.UNDECIDED));
        }
    }
}
