package dev.pghush.rules;

import dev.pghush.core.count.Count;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.limit.Gate;
import dev.pghush.rules.match.Subject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The rules as they apply to one session. Those about other sessions are left out once, not for each notice. */
final class SessionRules implements SessionPolicy {
    /** Hears of each rule that matches a notice. */
    interface Trace {
        Trace NONE = (rule, admitted) -> {};

        void matched(Rule rule, boolean admitted);
    }

    private record Applied(
            LiveRule live, Predicate<Subject> test, boolean includeServerWarnings, Gate gate, Count matches) {}

    private final RuleEngine engine;
    private final SessionView session;
    private final Subject subject;

    // Built at the first notice, and again when the rules or the application name change.
    private List<LiveRule> builtFrom = List.of();
    private @Nullable SessionIdentity builtFor;
    private Applied[] applied = {};
    private Map<Supplier<Gate>, Gate> gates = Map.of();
    private Watcher.SessionWatcher @Nullable [] watchers;

    SessionRules(RuleEngine engine, SessionView session, Subject subject) {
        this.engine = engine;
        this.session = session;
        this.subject = subject;
    }

    @Override
    public Verdict judge(Notice notice, long now) {
        return judge(notice, now, Trace.NONE);
    }

    Verdict judge(Notice notice, long now, Trace trace) {
        subject.bind(notice, session);
        boolean serverWarning = subject.serverWarning();
        Verdict verdict = Verdict.PASS;
        if (serverWarning && subject.vital()) {
            return verdict;
        }
        for (Applied each : applied()) {
            if ((serverWarning && !each.includeServerWarnings) || !each.test.test(subject)) {
                continue;
            }
            Rule rule = each.live.rule();
            boolean admitted = each.gate.admit(subject, now);
            each.matches.add(1, 0);
            trace.matched(rule, admitted);
            verdict = verdict.and(admitted ? each.live.admitted() : each.live.refused());
            if (rule.mode() == Mode.ENFORCE && !(admitted && rule.continues())) {
                break;
            }
        }
        return verdict;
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

    @SuppressWarnings("ReferenceEquality") // Both are replaced, never changed.
    private Applied[] applied() {
        List<LiveRule> rules = engine.live();
        SessionIdentity who = session.identity();
        if (rules != builtFrom || who != builtFor) {
            // A rule that does not fit now keeps its gate, so that changing the application name resets no limit.
            Map<Supplier<Gate>, Gate> kept = new HashMap<>();
            List<Applied> fitting = new ArrayList<>();
            for (LiveRule live : rules) {
                Gate gate = gates.get(live.limiter());
                if (live.rule().match().fits(who)) {
                    gate = gate != null ? gate : live.limiter().get();
                    fitting.add(new Applied(
                            live,
                            live.noticeTest(),
                            live.rule().includeServerWarnings(),
                            gate,
                            engine.matches(live.rule())));
                }
                if (gate != null) {
                    kept.put(live.limiter(), gate);
                }
            }
            applied = fitting.toArray(Applied[]::new);
            gates = kept;
            builtFrom = rules;
            builtFor = who;
        }
        return applied;
    }
}
