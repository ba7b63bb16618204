package dev.pghush.rules.internal.engine;

import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Rule;
import dev.pghush.rules.match.Subject;

/**
 * Takes a notice through the rules, in their order, until one decides. Sessions, {@code explain} and the page all use this
 * one walk, so they agree, and each is held to the same number of steps for a notice. One thread reuses it.
 */
final class Walk {
    /** Keeps the state of the limits, and hears what becomes of the notice. */
    interface Visitor {
        /** The rule at an index matches. Returns whether its action lets the notice through. */
        boolean admits(LiveRules rules, int index, Subject subject, long now);

        /** The steps ran out before a rule could tell, so it leaves the notice alone. */
        void undecided(Rule rule, Notice notice);
    }

    final Subject subject;
    private final Prefilter.Pass pass = new Prefilter.Pass();

    Walk(Subject subject) {
        this.subject = subject;
    }

    /** {@code fitting} has a bit for each rule that is about the session. */
    Verdict judge(LiveRules rules, long[] fitting, Notice notice, SessionView session, Visitor visitor, long now) {
        boolean serverWarning = subject.bind(notice, session).serverWarning();
        Verdict verdict = Verdict.PASS;
        if (serverWarning && subject.vital()) {
            return verdict;
        }
        long[] hopeless = null;
        for (int word = 0; word < fitting.length; word++) {
            // Each round takes the lowest bit that is set, and clears it.
            for (long bits = fitting[word] & (hopeless == null ? -1 : ~hopeless[word]); bits != 0; ) {
                int index = word * Long.SIZE + Long.numberOfTrailingZeros(bits);
                if (hopeless == null && rules.prefilter.covers(index)) {
                    // Not sooner, so that a notice which an earlier rule settles is not read at all.
                    hopeless = pass.hopeless(rules.prefilter, notice);
                    bits &= ~hopeless[word];
                    continue;
                }
                bits &= bits - 1;
                LiveRule live = rules.all[index];
                if (serverWarning && !live.rule().includeServerWarnings()) {
                    continue;
                }
                if (live.noticeTest().test(subject) && (!live.readsWhole() || subject.affordReading())) {
                    boolean admitted = visitor.admits(rules, index, subject, now);
                    verdict = verdict.and(admitted ? live.admitted() : live.refused());
                    if (LiveRule.endsWalk(live.rule(), admitted)) {
                        return verdict;
                    }
                } else if (subject.gaveUp()) {
                    visitor.undecided(live.rule(), notice);
                    // It might have shielded the notice from the later rules, unless it only observes.
                    if (LiveRule.endsWalk(live.rule(), false)) {
                        return verdict;
                    }
                }
            }
        }
        return verdict;
    }
}
