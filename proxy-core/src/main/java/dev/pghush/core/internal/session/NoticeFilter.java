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

    /** What was seen of a long notice. Its rest takes further reads, between which others use the loop's view. */
    private @Nullable ByteBuf longHead;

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
        boolean whole = seen + FrameScanner.HEADER == wireBytes;
        int judged = whole ? seen : context.loop.keepable(seen);
        NoticeView notice = context.loop.view.wrap(head, body, judged, wireBytes, charset);
        try {
            verdict = policy.judge(notice, now);
            if (settings.observing() && context.policy.sessionOverride()) {
                verdict = verdict.observed();
            }
        } catch (RuntimeException | StackOverflowError e) {
            verdict = Verdict.PASS;
            policyFailed(e);
        }
        Trimmed cut = trim(notice);
        if (whole) {
            trimmed = cut;
        } else {
            longHead = context.loop.allocator.heapBuffer(judged).writeBytes(head, body, judged);
        }
        return verdict.suppression() == null && (cut == null || cut.body() == null);
    }

    /** Settles the notice, now that all of it has come, and returns whether it was suppressed. */
    boolean end(int wireBytes, Charset charset, long now) {
        if (longHead != null) {
            trimmed = trim(context.loop.view.wrap(longHead, 0, longHead.readableBytes(), wireBytes, charset));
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
        trimmed = null;
        if (longHead != null) {
            longHead.release();
            longHead = null;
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
