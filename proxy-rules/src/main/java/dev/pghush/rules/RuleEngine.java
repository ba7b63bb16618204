package dev.pghush.rules;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Defaults;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.rules.internal.engine.Engines;
import java.util.List;
import java.util.Optional;

/** Applies a set of rules to all sessions. The set can be replaced while they run. */
public final class RuleEngine implements NoticePolicy {
    private final Engine engine;

    /** Makes an engine that counts its rules' matches in some books, and has no watcher. */
    public RuleEngine(RuleSet rules, Books books) {
        this(rules, Defaults.KEYS, books, List.of());
    }

    /**
     * Makes an engine.
     *
     * @param keys how many keys each rule may keep state for, if the heap has room for them
     */
    public RuleEngine(RuleSet rules, int keys, Books books, List<Watcher> watchers) {
        engine = new Engines(keys, List.of()).start(rules, books, watchers);
    }

    /** Puts other rules in force from the next notice on. A rule with the same name, match and action keeps its state. */
    public synchronized void load(RuleSet rules) {
        engine.load(rules);
    }

    /** The rules in force. */
    public RuleSet rules() {
        return engine.rules();
    }

    @Override
    public SessionPolicy open(SessionView session) {
        return engine.open(session);
    }

    @Override
    public Optional<Severity> mute(SessionIdentity identity) {
        return engine.mute(identity);
    }

    @Override
    public boolean sessionOverride() {
        return engine.sessionOverride();
    }

    @Override
    public int sessionBytes() {
        return engine.sessionBytes();
    }
}
