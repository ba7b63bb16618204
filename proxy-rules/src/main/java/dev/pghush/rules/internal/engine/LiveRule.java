package dev.pghush.rules.internal.engine;

import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.match.Subject;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A rule in force, with its limiter and the verdicts that it hands out.
 *
 * @param readsWhole whether its action or its trim goes through all of a notice's text
 */
record LiveRule(
        Rule rule,
        Predicate<Subject> noticeTest,
        boolean readsWhole,
        Limiter limiter,
        Verdict admitted,
        Verdict refused) {
    static LiveRule of(Rule rule, RuleSet set, @Nullable LiveRule before, int keys, IntSupplier ids) {
        boolean observed = set.mode() == Mode.OBSERVE || rule.mode() == Mode.OBSERVE;

        Suppression suppression = new Suppression(
                rule.name(), set.summary() && rule.summary(), set.heartbeat().toNanos(), rule.replay());
        return new LiveRule(
                rule,
                rule.match().noticeTest(),
                trims(rule) || rule.action() instanceof Action.Dedupe,
                before != null
                                && before.rule.match().equals(rule.match())
                                && before.rule.action().equals(rule.action())
                        ? before.limiter
                        : Limiter.start(ids.getAsInt(), rule.action(), keys),
                trims(rule)
                        ? new Verdict(
                                null, null, List.of(new Trim(rule.name(), rule.strip(), rule.truncate(), observed)))
                        : Verdict.PASS,
                observed ? new Verdict(null, rule.name(), List.of()) : new Verdict(suppression, null, List.of()));
    }

    /** Whether a rule cuts anything from what it lets through. */
    static boolean trims(Rule rule) {
        return !rule.strip().isEmpty() || rule.truncate() != Rule.WHOLE;
    }

    /** Whether later rules are not asked about a notice that this one has matched, and has let through or not. */
    static boolean endsWalk(Rule rule, boolean admitted) {
        return rule.mode() == Mode.ENFORCE && !(admitted && rule.continues());
    }
}
