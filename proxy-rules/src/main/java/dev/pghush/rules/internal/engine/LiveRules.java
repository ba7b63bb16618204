package dev.pghush.rules.internal.engine;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.Mute;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.mute.LiveMute;
import dev.pghush.rules.internal.table.KeyTable;
import dev.pghush.rules.text.TextPattern;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One version of the rules in force. */
final class LiveRules {
    final RuleSet set;
    final LiveRule[] all;
    final Prefilter prefilter;

    final Pooler pooler;

    /** A mute that has not changed keeps what it has learned, as long as the upstream is the same. */
    final Map<Mute, LiveMute> mutes;

    /** It starts at 1. A session remembers this and not the rules, so an idle one keeps no old rules alive. */
    final long version;

    /** The ids of the limiters that give each session a gate of its own. */
    final Set<Integer> perSession;

    /** {@code ids} numbers the limiters that are not taken over from {@code before}. */
    LiveRules(RuleSet set, @Nullable LiveRules before, Pooler pooler, Prefilter prefilter, int keys, IntSupplier ids) {
        Map<String, LiveRule> byName = before == null
                ? Map.of()
                : Stream.of(before.all).collect(toMap(live -> live.rule().name(), live -> live));
        this.set = set;
        this.prefilter = prefilter;
        all = set.rules().stream()
                .map(rule -> LiveRule.of(rule, set, byName.get(rule.name()), keys, ids))
                .toArray(LiveRule[]::new);
        this.pooler = pooler;
        Map<Mute, LiveMute> kept = before != null && before.pooler.equals(pooler) ? before.mutes : Map.of();
        mutes = set.mutes().stream()
                .distinct()
                .collect(toMap(
                        mute -> mute,
                        mute -> Optional.ofNullable(kept.get(mute))
                                .orElseGet(() -> new LiveMute(mute, pooler, new Random()))));
        version = before == null ? 1 : before.version + 1;
        perSession = Stream.of(all)
                .map(LiveRule::limiter)
                .filter(limiter -> limiter.shared() == null)
                .map(Limiter::id)
                .collect(toSet());
    }

    /** Rules that no session uses. */
    static LiveRules forDryRun(RuleSet set) {
        return new LiveRules(
                set, null, new Pooler(), new Prefilter(set.rules()), 1, new AtomicInteger()::incrementAndGet);
    }

    /** A bit for each rule that is about a session. */
    BitSet fitting(SessionIdentity who) {
        BitSet fits = new BitSet();
        for (int i = 0; i < all.length; i++) {
            fits.set(i, all[i].rule().match().fits(who));
        }
        return fits;
    }

    Stream<TextPattern> patterns() {
        return set.rules().stream().flatMap(rule -> rule.match().patterns().stream());
    }

    /** The names of these rules that a newer version lacks. */
    Set<String> goneFrom(LiveRules newer) {
        Set<String> staying = newer.names().collect(toSet());
        return names().filter(name -> !staying.contains(name)).collect(toSet());
    }

    /** What a sampled mute drops is counted under its name, as if it were a rule. */
    private Stream<String> names() {
        return Stream.concat(
                set.rules().stream().map(Rule::name),
                set.mutes().stream().filter(mute -> mute.sample() > 0).map(Mute::name));
    }

    List<KeyTable> tables() {
        return Stream.of(all)
                .map(live -> live.limiter().gates())
                .filter(KeyTable.class::isInstance)
                .map(KeyTable.class::cast)
                .toList();
    }
}
