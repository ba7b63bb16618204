package dev.pghush.rules;

import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.limit.Gate;
import dev.pghush.rules.match.Subject;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A rule in force, with its limiter and the verdicts that it hands out.
 *
 * @param limiter holds the action's state, and outlives reloads that leave the rule's name, match and action alone
 */
record LiveRule(Rule rule, Predicate<Subject> noticeTest, Supplier<Gate> limiter, Verdict admitted, Verdict refused) {
    static LiveRule of(Rule rule, RuleSet set, @Nullable LiveRule before, int keys) {
        boolean observed = set.mode() == Mode.OBSERVE || rule.mode() == Mode.OBSERVE;

        Suppression suppression = new Suppression(
                rule.name(), set.summary() && rule.summary(), set.heartbeat().toNanos(), rule.replay());
        return new LiveRule(
                rule,
                rule.match().noticeTest(),
                before != null
                                && before.rule.match().equals(rule.match())
                                && before.rule.action().equals(rule.action())
                        ? before.limiter
                        : rule.action().start(keys),
                rule.trims()
                        ? new Verdict(
                                null, null, List.of(new Trim(rule.name(), rule.strip(), rule.truncate(), observed)))
                        : Verdict.PASS,
                observed ? new Verdict(null, rule.name(), List.of()) : new Verdict(suppression, null, List.of()));
    }
}
