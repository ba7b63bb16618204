package dev.pghush.rules.internal.engine;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.count.Measure;
import dev.pghush.rules.Rule;
import org.jspecify.annotations.Nullable;

/** What the sessions of one thread share of an engine, so that none of them needs its own. */
final class LoopState {
    final Walk walk;

    private final Ledger ledger;

    // The count of matches for each rule of one version of the rules, valid in one epoch of the ledger.
    private @Nullable Count[] matches = {};
    private long version;
    private int epoch;

    LoopState(Walk walk, Ledger ledger) {
        this.walk = walk;
        this.ledger = ledger;
    }

    /** The count of a rule's matches, to add to at once. */
    Count matches(LiveRules rules, int index) {
        int now = ledger.epoch();
        if (version != rules.version || epoch != now) {
            matches = new Count[rules.all.length];
            version = rules.version;
            epoch = now;
        }
        Count count = matches[index];
        if (count == null) {
            count = ledger.count(Measure.RULE_MATCHES, rules.all[index].rule().name());
            matches[index] = count;
        }
        return count;
    }

    /** Counts a notice for which the steps ran out at this rule. */
    void undecided(Rule rule) {
        ledger.count(Measure.RULE_UNDECIDED, rule.name()).add(1, 0);
    }
}
