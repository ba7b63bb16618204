package dev.pghush.rules.internal.engine;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Gate;
import dev.pghush.rules.limit.Scope;
import dev.pghush.rules.match.Subject;
import dev.pghush.rules.syntax.Rate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes what rules with {@code log = true} suppress to the log, at a bounded rate. CONTEXT quotes SQL, so it stays out. */
final class SuppressedLog {
    /** The program's filter on repeats exempts this logger, since it has its own limit. */
    private static final Logger LOG = LoggerFactory.getLogger("notices");

    private static final int MAX_MESSAGE = 1000;

    private final Gate gate = new Action.RateLimit(new Rate(10, false, Duration.ofSeconds(1)), 100, Scope.GLOBAL)
            .start(1)
            .get();
    private final LongAdder leftOut = new LongAdder();

    /** A subject holds on to its last notice, so a session must not have one of its own. */
    private final Supplier<Subject> subjects;

    SuppressedLog(Supplier<Subject> subjects) {
        this.subjects = subjects;
    }

    /** The watcher for the sessions under some rules. All such watchers share one rate. */
    Watcher of(Supplier<RuleSet> rules) {
        return session -> new Watcher.SessionWatcher() {
            private @Nullable Suppression latest;
            private boolean logged;

            @Override
            @SuppressWarnings("ReferenceEquality") // Each rule of each reload has one instance.
            public void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
                Suppression by = verdict.suppression();
                if (by == null) {
                    return;
                }
                if (by != latest) {
                    latest = by;
                    logged = logs(rules.get(), by.rule());
                }
                if (logged) {
                    log(subjects.get().bind(notice, session), by.rule(), now);
                }
            }
        };
    }

    private static boolean logs(RuleSet set, String name) {
        List<Rule> all = set.rules();
        for (int i = 0; i < all.size(); i++) {
            if (all.get(i).log() && all.get(i).name().equals(name)) {
                return true;
            }
        }
        return false;
    }

    private void log(Subject subject, String rule, long now) {
        if (!gate.admit(subject, now)) {
            leftOut.increment();
            return;
        }
        CharSequence message = requireNonNullElse(subject.notice().text(Field.MESSAGE), "");
        SessionIdentity who = subject.session().identity();
        long skipped = leftOut.sumThenReset();
        LOG.info(
                "Suppressed by rule \"{}\" for {}@{}{}: {}: {}",
                rule,
                who.user(),
                who.database(),
                skipped > 0 ? " (after " + skipped + " not logged)" : "",
                subject.notice().severity(),
                message.subSequence(0, Math.min(message.length(), MAX_MESSAGE)));
    }
}
