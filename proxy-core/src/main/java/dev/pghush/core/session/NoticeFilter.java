package dev.pghush.core.session;

import dev.pghush.core.count.Count;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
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

/** Carries out the verdicts on a session's notices, keeps their books, and tells the client what it lost. */
final class NoticeFilter {
    private static final Logger LOG = LoggerFactory.getLogger(NoticeFilter.class);

    private final SessionContext context;
    private final SessionView session;
    private final SessionPolicy policy;
    private final FrameScanner output;

    private final Summary lostInStatement = new Summary("");
    private final Summary lostBefore = new Summary(" before this statement");
    private final Replay replay = new Replay();
    private boolean told;
    private @Nullable Account account;

    // The notice between begin and end.
    private NoticeView notice;
    private Verdict verdict = Verdict.PASS;
    private @Nullable Trimmed trimmed;

    NoticeFilter(SessionContext context, SessionView session, SessionPolicy policy, FrameScanner output) {
        this.context = context;
        this.session = session;
        this.policy = policy;
        this.output = output;
        this.notice = context.view;
    }

    /** Judges a notice by its head, and returns whether its bytes pass as they come. */
    boolean begin(ByteBuf head, int body, int seen, int wireBytes, Charset charset, long now) {
        // The rest of a long notice takes further reads, between which other sessions use the loop's view.
        notice = seen + FrameScanner.HEADER == wireBytes ? context.view : new NoticeView();
        notice.wrap(head, body, seen, wireBytes, charset);
        try {
            verdict = policy.judge(notice, now);
        } catch (RuntimeException | StackOverflowError e) {
            verdict = Verdict.PASS;
            policyFailed(e);
        }
        if (verdict.suppression() != null) {
            trimmed = null;
            return false;
        }
        trimmed = verdict.trims().isEmpty() ? null : new Trimmed(notice, verdict.trims());
        return trimmed == null || trimmed.body() == null;
    }

    /** Books the notice, now that all of it has come. The client has heard nothing since {@code quietSince}. */
    void end(long now, long quietSince) {
        Account books = account();
        Severity severity = notice.severity();
        int bytes = notice.wireBytes();
        books.received(severity).add(1, bytes);

        int suppressed = 0;
        Suppression suppression = verdict.suppression();
        if (suppression != null) {
            suppressed = bytes;
            books.suppressed(suppression.rule(), severity).add(1, bytes);
            remember(suppression, now - quietSince);
        } else {
            byte[] body = trimmed == null ? null : trimmed.body();
            if (trimmed != null && body != null) {
                suppressed = trimmed.charge(false, books, severity);
                output.insert(BackendMessages.frame(PgMessageType.NOTICE_RESPONSE, body));
            }
            books.forwarded(severity).add(1, bytes - suppressed);
        }

        int suppressible = 0;
        String observer = verdict.suppressibleBy();
        if (observer != null) {
            suppressible = bytes;
            books.suppressible(observer, severity).add(1, bytes);
        } else if (trimmed != null) {
            suppressible = trimmed.charge(true, books, severity);
        }

        try {
            policy.settled(notice, verdict, suppressed, suppressible, now);
        } catch (RuntimeException | StackOverflowError e) {
            policyFailed(e);
        }
        notice = context.view;
    }

    /** Whether the latest notice was suppressed. */
    boolean suppressedLatest() {
        return verdict.suppression() != null;
    }

    /** Announces the loss so far, ahead of a PortalSuspended. */
    void suspended() {
        announce(lostBefore, true);
        announce(lostInStatement, true);
    }

    /** Announces the loss ahead of the message that ends a statement. The replay comes last, next to its error. */
    void statementEnds(boolean failed) {
        suspended();
        if (failed) {
            for (Replay.Kept kept : replay.kept()) {
                inject(BackendMessages.frame(PgMessageType.NOTICE_RESPONSE, kept.body), kept.severity, context.replays);
            }
        }
        lostBefore.reset();
        lostInStatement.reset();
        replay.clear();
    }

    private void remember(Suppression suppression, long quietNanos) {
        Phase phase = session.phase();
        if (suppression.replay() > 0 && phase == Phase.STATEMENT) {
            replay.keep(notice, suppression);
        }
        if (suppression.announced()) {
            Summary summary = phase == Phase.STATEMENT ? lostInStatement : lostBefore;
            summary.add(suppression.rule(), notice.wireBytes());
            if (phase == Phase.STATEMENT
                    && suppression.heartbeatNanos() > 0
                    && quietNanos >= suppression.heartbeatNanos()) {
                announce(summary, false);
            }
        }
    }

    private void announce(Summary summary, boolean onlyIfWorthIt) {
        ByteBuf message = summary.take(onlyIfWorthIt && told && !summary.begun());
        if (message != null) {
            told = true;
            inject(message, Severity.NOTICE, context.summaries);
        }
    }

    private void inject(ByteBuf message, Severity severity, Count kind) {
        kind.add(1, message.readableBytes());
        account().forwarded(severity).add(1, message.readableBytes());
        output.insert(message);
    }

    private Account account() {
        if (account == null && session.authenticated()) {
            account = context.account(session.identity());
        }
        return account != null ? account : context.otherAccount();
    }

    private void policyFailed(Throwable cause) {
        context.ruleErrors.add(1, 0);
        LOG.error("A rule failed on a notice. The session goes on.", cause);
    }
}
