package dev.pghush.core.internal.session;

import dev.pghush.core.count.Count;
import dev.pghush.core.internal.RecentRate;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import org.jspecify.annotations.Nullable;

/** Enters a session's notices in the books, so that received + injected = forwarded + suppressed. */
final class Counting implements Outcome.Observer {
    private final LoopContext context;
    private final SessionView session;
    private @Nullable UserCounts userCounts;

    // What the server has sent this session.
    final RecentRate rate = new RecentRate();
    long upstreamBytes;
    long notices;
    long noticeBytes;
    long suppressedBytes;
    long suppressibleBytes;

    Counting(LoopContext context, SessionView session) {
        this.context = context;
        this.session = session;
    }

    @Override
    public void settled(Outcome outcome) {
        UserCounts counts = userCounts();
        Severity severity = outcome.notice.severity();
        int bytes = outcome.notice.wireBytes();
        notices++;
        noticeBytes += bytes;
        suppressedBytes += outcome.suppressedBytes;
        suppressibleBytes += outcome.suppressibleBytes;
        rate.add(bytes, outcome.now);
        counts.received(severity).add(1, bytes);
        Suppression suppression = outcome.verdict.suppression();
        if (suppression != null) {
            counts.suppressed(suppression.rule(), severity).add(1, bytes);
        } else {
            counts.forwarded(severity).add(1, bytes - outcome.suppressedBytes);
        }
        String observer = outcome.verdict.suppressibleBy();
        if (observer != null) {
            counts.suppressible(observer, severity).add(1, bytes);
        }
        if (outcome.trimmed != null) {
            outcome.trimmed.forEachSaving((trim, saved) -> {
                if (!trim.observed()) {
                    counts.suppressed(trim.rule(), severity).add(0, saved);
                } else if (observer == null) {
                    counts.suppressible(trim.rule(), severity).add(0, saved);
                }
            });
        }
    }

    /** Enters a notice that the proxy adds. */
    void injected(Count kind, Severity severity, int bytes) {
        kind.add(1, bytes);
        userCounts().forwarded(severity).add(1, bytes);
    }

    private UserCounts userCounts() {
        if (userCounts == null && session.authenticated()) {
            userCounts = context.userCounts(session.identity());
        }
        return userCounts != null ? userCounts : context.ofOtherUsers();
    }
}
