package dev.pghush.core.internal.session;

import dev.pghush.core.internal.Trimmed;
import dev.pghush.core.internal.conversation.SessionSettings;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeView;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has each notice of a session judged, carries out the verdict, and hands the one {@link Outcome} to all observers. */
final class NoticeFilter {
    private static final Logger LOG = LoggerFactory.getLogger(NoticeFilter.class);

    private final LoopContext context;
    private final SessionPolicy policy;
    private final SessionSettings settings;
    private final FrameScanner output;
    private final Outcome.Observer[] observers;

    // The notice between begin and end.
    private Verdict verdict = Verdict.PASS;
    private @Nullable Trimmed trimmed;
    private int trimmedBytes;

    /** Its rest takes further reads, between which others use the loop's view. */
    private @Nullable LongNotice longNotice;

    /** The policy hears of each outcome after these observers. */
    NoticeFilter(
            LoopContext context,
            SessionPolicy policy,
            SessionSettings settings,
            FrameScanner output,
            Outcome.Observer... observers) {
        this.context = context;
        this.policy = policy;
        this.settings = settings;
        this.output = output;
        this.observers = observers;
    }

    /** Judges a notice by its head, and returns whether its bytes pass as they come. */
    boolean begin(ByteBuf head, int body, int seen, int wireBytes, Charset charset, long now) {
        NoticeView notice;
        if (seen + FrameScanner.HEADER == wireBytes && seen <= context.inspectBytes) {
            notice = context.loop.view.wrap(head, body, seen, wireBytes, charset);
        } else {
            int capacity = context.loop.keepable(Math.min(wireBytes, context.inspectBytes) + LongNotice.RESERVE);
            longNotice = new LongNotice(context.loop.allocator, capacity, charset);
            longNotice.read(head, body, seen);
            notice = longNotice.in(context.loop.view, wireBytes);
        }
        try {
            verdict = policy.judge(notice, now);
            if (settings.observing() && context.policy.sessionOverride()) {
                verdict = verdict.observed();
            }
        } catch (RuntimeException | StackOverflowError e) {
            verdict = Verdict.PASS;
            policyFailed(e);
        }
        trimmed = trim(notice);
        trimmedBytes = longNotice == null || trimmed == null || trimmed.body() == null ? 0 : trimmed.body().length;
        context.loop.budget.charge(trimmedBytes);
        return verdict.suppression() == null && (trimmed == null || trimmed.body() == null);
    }

    /** The rest of the notice goes by. */
    void read(ByteBuf bytes, int index, int length) {
        if (longNotice != null) {
            longNotice.read(bytes, index, length);
        }
    }

    /** Settles the notice, now that all of it has come, and returns whether it was suppressed. */
    boolean end(int wireBytes, long now) {
        if (longNotice != null) {
            longNotice.in(context.loop.view, wireBytes);
        }
        Outcome outcome = context.loop.outcome.of(verdict, trimmed, now);
        release();
        byte[] rebuilt = outcome.trimmed == null ? null : outcome.trimmed.body();
        if (rebuilt != null) {
            output.insert(BackendMessages.frame(PgMessageType.NOTICE_RESPONSE, rebuilt));
        }
        for (Outcome.Observer observer : observers) {
            observer.settled(outcome);
        }
        try {
            policy.settled(outcome.notice, verdict, outcome.suppressedBytes, outcome.suppressibleBytes, now);
        } catch (RuntimeException | StackOverflowError e) {
            policyFailed(e);
        }
        return verdict.suppression() != null;
    }

    String loudestSite() {
        return policy.loudestSite();
    }

    /** Frees what is kept of the notice at hand. */
    void release() {
        context.loop.budget.charge(-trimmedBytes);
        trimmedBytes = 0;
        trimmed = null;
        if (longNotice != null) {
            longNotice.release();
            longNotice = null;
        }
    }

    private @Nullable Trimmed trim(NoticeView notice) {
        return verdict.suppression() != null || verdict.trims().isEmpty() ? null : new Trimmed(notice, verdict.trims());
    }

    private void policyFailed(Throwable cause) {
        context.ruleErrors.add(1, 0);
        LOG.error("A rule failed on a notice. The session goes on.", cause);
    }
}
