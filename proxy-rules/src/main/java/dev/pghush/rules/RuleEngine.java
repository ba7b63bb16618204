package dev.pghush.rules;

import static java.util.stream.Collectors.toMap;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Defaults;
import dev.pghush.core.internal.mute.SampleRole;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.internal.mute.Sampler;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Applies a set of rules to all sessions. The set can be replaced while they run. */
public final class RuleEngine implements NoticePolicy {
    private final Engines engines;
    private final Books books;
    private final List<Watcher> watchers;

    @SuppressWarnings("ThreadLocalUsage") // It must not outlive the engine.
    private final ThreadLocal<LoopState> loops;

    private final AtomicInteger limiterIds = new AtomicInteger();
    private volatile LiveRules live;

    /** Makes an engine that counts its rules' matches in some books, and has no watcher. */
    public RuleEngine(RuleSet rules, Books books) {
        this(rules, Defaults.KEYS, books, List.of());
    }

    /**
     * Makes an engine.
     *
     *
     * @param keys how many keys each rule may keep state for, if the heap has room for them
     */
    public RuleEngine(RuleSet rules, int keys, Books books, List<Watcher> watchers) {
        this(new Engines(keys), rules, books, watchers);
    }

    private RuleEngine(Engines engines, RuleSet rules, Books books, List<Watcher> watchers) {
        this.engines = engines;
        this.books = books;
        this.watchers = Stream.concat(watchers.stream(), Stream.of(engines.log.of(this::rules)))
                .toList();
        loops = ThreadLocal.withInitial(
                () -> new LoopState(engines.subjects.get(), engines.passes.get(), books.ledger()));
        live = new LiveRules(rules, null, engines, limiterIds::incrementAndGet);
        engines.replace(null, live);
    }

    /** An engine for another route. It has its own rules and limits, within this one's share of the heap. This is no API. */
    public RuleEngine sibling(RuleSet rules, Books own, List<Watcher> itsWatchers) {
        return new RuleEngine(engines, rules, own, itsWatchers);
    }

    /** Leaves its part of the heap to its siblings, once it has no session left. This is no API. */
    public void release() {
        engines.replace(live, null);
    }

    /** Puts other rules in force from the next notice on. A rule with the same name, match and action keeps its state. */
    public synchronized void load(RuleSet rules) {
        LiveRules older = live;
        LiveRules newer = new LiveRules(rules, older, engines, limiterIds::incrementAndGet);
        // First, so that a name which comes back is no longer retired when its rule begins to count.
        books.retire(older.goneFrom(newer));
        live = newer;
        engines.replace(older, newer);
    }

    /** The rules in force. */
    public RuleSet rules() {
        return live.set;
    }

    @Override
    public SessionPolicy open(SessionView session) {
        return rulesFor(session);
    }

    @Override
    public Optional<Severity> mute(SessionIdentity identity) {
        return rules().mode() == Mode.OBSERVE
                ? Optional.empty()
                : rules().muteFor(identity).map(Mute::level);
    }

    @Override
    public Optional<SampleRole> joinSample(SessionIdentity identity) {
        LiveRules rules = live;
        return rules.set.muteFor(identity).map(rules.samplers::get).map(Sampler::join);
    }

    /** The samples of the mutes that have one, by their names. This is no API. */
    public Map<String, Sampler> samplers() {
        return live.samplers.entrySet().stream()
                .collect(toMap(each -> each.getKey().name(), Map.Entry::getValue));
    }

    @Override
    public boolean sessionOverride() {
        return rules().sessionOverride();
    }

    @Override
    public int sessionBytes() {
        return SessionRules.bytes(live);
    }

    SessionRules rulesFor(SessionView session) {
        return new SessionRules(this, session, loops.get());
    }

    LiveRules live() {
        return live;
    }

    List<Watcher> watchers() {
        return watchers;
    }
}
