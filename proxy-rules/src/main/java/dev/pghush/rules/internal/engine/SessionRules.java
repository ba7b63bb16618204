package dev.pghush.rules.internal.engine;

import dev.pghush.core.internal.mute.Muting;
import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.mute.WatchedMute;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Rule;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.limit.Gate;
import dev.pghush.rules.match.Subject;
import io.netty.util.collection.IntObjectHashMap;
import java.util.BitSet;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rules as they apply to one session. It keeps a bit for each rule, which says whether the rule is about this
 * session, and a gate for each limit of its own that it has used.
 */
final class SessionRules implements SessionPolicy, Muting, Walk.Visitor {
    private static final Logger LOG = LoggerFactory.getLogger(SessionRules.class);

    /** This object, an empty table of gates, and the parts of the watchers that pghush has. */
    private static final int BASE_BYTES = 480;

    /** A session's mute, with its part in the sample. */
    private static final int MUTE_BYTES = 160;

    /** A gate, and its slots in a table that has just doubled. */
    private static final int GATE_BYTES = 160;

    private final Engine engine;
    private final SessionView session;
    private final LoopState loop;

    // Worked out at the first notice, and again when the rules or the application name change.
    private long[] fitting = {};
    private long fittedVersion;
    private @Nullable SessionIdentity fittedFor;

    private @Nullable IntObjectHashMap<Gate> gates;
    private Watcher.SessionWatcher @Nullable [] watchers;

    SessionRules(Engine engine, SessionView session, LoopState loop) {
        this.engine = engine;
        this.session = session;
        this.loop = loop;
    }

    /** The most heap that a session takes under some rules, once it has used every limit. */
    static int bytes(LiveRules rules) {
        return BASE_BYTES
                + (rules.mutes.isEmpty() ? 0 : MUTE_BYTES)
                + rules.all.length / Byte.SIZE
                + GATE_BYTES * rules.perSession.size();
    }

    @Override
    public Verdict judge(Notice notice, long now) {
        LiveRules rules = engine.live();
        return loop.walk.judge(rules, fitting(rules), notice, session, this, now);
    }

    @Override
    public boolean admits(LiveRules rules, int index, Subject subject, long now) {
        loop.matches(rules, index).add(1, 0);
        return gate(rules.all[index].limiter()).admit(subject, now);
    }

    @Override
    public void undecided(Rule rule, Notice notice) {
        loop.undecided(rule);
        LOG.warn(
                "The rules ran out of steps for a notice of {} bytes at rule \"{}\", which left it alone. Simplify the patterns up to that rule.",
                notice.wireBytes(),
                rule.name());
    }

    @Override
    public Pooler pooler() {
        return engine.pooler();
    }

    @Override
    public Optional<WatchedMute> mute() {
        LiveRules rules = engine.live();
        return rules.set.muteFor(session.identity()).map(rules.mutes::get);
    }

    @Override
    public void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
        if (watchers == null) {
            watchers = engine.watchers().stream()
                    .map(watcher -> watcher.open(session))
                    .toArray(Watcher.SessionWatcher[]::new);
        }
        for (Watcher.SessionWatcher watcher : watchers) {
            watcher.settled(notice, verdict, suppressedBytes, suppressibleBytes, now);
        }
    }

    @Override
    public String loudestSite() {
        return watchers == null
                ? ""
                : Stream.of(watchers)
                        .map(Watcher.SessionWatcher::loudestSite)
                        .filter(site -> !site.isEmpty())
                        .findFirst()
                        .orElse("");
    }

    private Gate gate(Limiter limiter) {
        Gate shared = limiter.shared();
        if (shared != null) {
            return shared;
        }
        if (gates == null) {
            gates = new IntObjectHashMap<>(4);
        }
        Gate own = gates.get(limiter.id());
        if (own == null) {
            own = limiter.gates().get();
            gates.put(limiter.id(), own);
        }
        return own;
    }

    @SuppressWarnings("ReferenceEquality") // An identity is replaced, never changed.
    private long[] fitting(LiveRules rules) {
        SessionIdentity who = session.identity();
        if (rules.version != fittedVersion || who != fittedFor) {
            fit(rules, who);
        }
        return fitting;
    }

    private void fit(LiveRules rules, SessionIdentity who) {
        BitSet fits = rules.fitting(who);
        // A counter that is born above zero hides its first increase from Prometheus.
        fits.stream().forEach(index -> loop.matches(rules, index).add(0, 0));
        // A rule that does not fit now keeps its gate, so that changing the application name resets no limit.
        if (gates != null) {
            IntObjectHashMap<Gate> kept = new IntObjectHashMap<>(4);
            gates.forEach((id, gate) -> {
                if (rules.perSession.contains(id)) {
                    kept.put(id, gate);
                }
            });
            gates = kept;
        }
        fitting = fits.toLongArray();
        fittedVersion = rules.version;
        fittedFor = who;
    }
}
