package dev.pghush.rules;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.match.Subject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies a set of rules to all sessions. The set can be replaced while they run. */
public final class RuleEngine implements NoticePolicy {
    private record Snapshot(RuleSet set, List<LiveRule> live) {}

    private final int keys;
    private final Books books;
    private final List<Watcher> watchers;

    @SuppressWarnings("ThreadLocalUsage") // It must not outlive the engine.
    private final ThreadLocal<Subject> subjects = ThreadLocal.withInitial(Subject::new);

    private volatile Snapshot snapshot;

    /**
     * Makes an engine.
     *
     * @param keys how many keys each rule may keep state for
     */
    public RuleEngine(RuleSet rules, int keys, Books books, List<Watcher> watchers) {
        this.keys = keys;
        this.books = books;
        this.watchers = Stream.concat(watchers.stream(), Stream.of(new SuppressedLog(this)))
                .toList();
        this.snapshot = snapshot(rules, List.of(), keys);
    }

    /** Puts other rules in force from the next notice on. A rule with the same name, match and action keeps its state. */
    public synchronized void load(RuleSet rules) {
        snapshot = snapshot(rules, snapshot.live, keys);
    }

    /** The rules in force. */
    public RuleSet rules() {
        return snapshot.set;
    }

    @Override
    public SessionPolicy open(SessionView session) {
        return rulesFor(session);
    }

    @Override
    public Optional<Severity> mute(SessionIdentity identity) {
        RuleSet set = rules();
        return set.mode() == Mode.OBSERVE
                ? Optional.empty()
                : set.mutes().stream()
                        .filter(mute -> mute.match().fits(identity))
                        .findFirst()
                        .map(Mute::level);
    }

    SessionRules rulesFor(SessionView session) {
        return new SessionRules(this, session, subjects.get());
    }

    List<LiveRule> live() {
        return snapshot.live;
    }

    List<Watcher> watchers() {
        return watchers;
    }

    Count matches(Rule rule) {
        return books.ledger().count(Measure.RULE_MATCHES, rule.name());
    }

    private static Snapshot snapshot(RuleSet set, List<LiveRule> before, int keys) {
        Map<String, LiveRule> byName =
                before.stream().collect(Collectors.toMap(live -> live.rule().name(), live -> live));
        return new Snapshot(
                set,
                set.rules().stream()
                        .map(rule -> LiveRule.of(rule, set, byName.get(rule.name()), keys))
                        .toList());
    }
}
