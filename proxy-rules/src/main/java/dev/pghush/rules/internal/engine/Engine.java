package dev.pghush.rules.internal.engine;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.sql.WithoutLiterals;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Mute;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.mute.LiveMute;
import dev.pghush.rules.match.Subject;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Applies the rules of one route to its sessions. The set can be replaced while they run. */
public final class Engine implements NoticePolicy, WithoutLiterals {
    private final Engines engines;
    private final Books books;
    private final List<Watcher> watchers;

    @SuppressWarnings("ThreadLocalUsage") // It must not outlive the engine.
    private final ThreadLocal<LoopState> loops;

    private final AtomicInteger limiterIds = new AtomicInteger();
    private volatile LiveRules live;

    Engine(Engines engines, RuleSet rules, Books books, List<Watcher> watchers) {
        this.engines = engines;
        this.books = books;
        this.watchers = Stream.concat(watchers.stream(), Stream.of(engines.log.of(this::rules)))
                .toList();
        loops = ThreadLocal.withInitial(() -> new LoopState(engines.walks.get(), books.ledger()));
        live = new LiveRules(
                rules, null, new Pooler(), engines.prefilter(rules.rules()), engines.keys, limiterIds::incrementAndGet);
        engines.replace(null, live);
    }

    /** Leaves its part of the heap to the other engines, once it has no session left. */
    public void release() {
        engines.replace(live, null);
    }

    /** Puts other rules in force from the next notice on. A rule with the same name, match and action keeps its state. */
    public synchronized void load(RuleSet rules) {
        load(rules, live.pooler);
    }

    /** Forgets what became of the mutes, because the route now leads to another upstream. */
    public synchronized void upstreamChanged() {
        load(live.set, new Pooler());
    }

    private void load(RuleSet rules, Pooler pooler) {
        LiveRules older = live;
        LiveRules newer = new LiveRules(
                rules, older, pooler, engines.prefilter(rules.rules()), engines.keys, limiterIds::incrementAndGet);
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
        return new SessionRules(this, session, loops.get());
    }

    @Override
    public Optional<Severity> mute(SessionIdentity identity) {
        return rules().mode() == Mode.OBSERVE
                ? Optional.empty()
                : rules().muteFor(identity).map(Mute::level);
    }

    /** What the rules in force would do with the first notice of this kind from a site. Any thread may ask. */
    public Trace trace(Notice notice, SessionView session, long site) {
        return Trace.of(live, new Subject((any, in) -> site), notice, session, 1);
    }

    /** The mutes in force. */
    public List<LiveMute> mutes() {
        LiveRules rules = live;
        return rules.set.mutes().stream().map(rules.mutes::get).toList();
    }

    /** What is known of a pooler at the upstream. */
    public Pooler pooler() {
        return live.pooler;
    }

    @Override
    public boolean sessionOverride() {
        return rules().sessionOverride();
    }

    @Override
    public int sessionBytes() {
        return SessionRules.bytes(live);
    }

    LiveRules live() {
        return live;
    }

    List<Watcher> watchers() {
        return watchers;
    }
}
