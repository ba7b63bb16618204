package dev.pghush.core.internal.session;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Count;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.FrameScanner;
import io.netty.buffer.ByteBuf;

/** Tells a client what it has lost: in summaries, and in the replay ahead of an error. */
final class Losses implements Outcome.Observer {
    /** A write to a dead client succeeds once, and some systems tell of the reset only at the next. */
    private static final long SECOND_PROBE_NANOS = MILLISECONDS.toNanos(100);

    private static final long LATER_PROBE_NANOS = SECONDS.toNanos(5);

    private final LoopContext context;
    private final SessionView session;
    private final Counting counting;
    private final FrameScanner output;

    private final Summary inStatement = new Summary("");
    private final Summary before = new Summary(" before this statement");

    /** The losses that were too small to tell by themselves. */
    private final Summary small = new Summary(" in this and earlier statements");

    private final Replay replay;
    private boolean told;

    /** Whether anything was suppressed since the last statement ended. Most statements need look no further. */
    private boolean any;

    private long quietSince;

    // When the client is next probed, and the time from then to the probe after it. That is 0 while it has not ended.
    private long nextProbe;
    private long probeGap;

    Losses(LoopContext context, SessionView session, Counting counting, FrameScanner output) {
        this.context = context;
        this.session = session;
        this.counting = counting;
        this.output = output;
        this.replay = new Replay(context.loop.allocator, context.loop.budget);
    }

    @Override
    public void settled(Outcome outcome) {
        Suppression suppression = outcome.verdict.suppression();
        if (suppression == null) {
            return;
        }
        any = true;
        boolean running = session.phase() == Phase.STATEMENT;
        if (running && suppression.replay() > 0) {
            replay.keep(outcome.notice, suppression);
        }
        if (suppression.announced()) {
            (running ? inStatement : before).add(suppression.rule(), outcome.notice.wireBytes());
            long heartbeat = suppression.heartbeatNanos();
            if (running && heartbeat > 0 && outcome.now - quietSince >= heartbeat) {
                announce(inStatement, false);
            }
        }
        if (running && probeGap > 0 && outcome.now - nextProbe >= 0) {
            probe(outcome.now);
        }
    }

    /** The client has been waiting without a byte since this time. */
    void quietFrom(long time) {
        quietSince = time;
    }

    /**
     * The client has ended its output. Only a write tells whether it still reads, and a suppressed flood makes none, so
     * from this time on a suppressed notice now and then causes one.
     */
    void probeFrom(long time) {
        nextProbe = time;
        probeGap = SECOND_PROBE_NANOS;
    }

    /** Announces the loss so far. */
    void announce() {
        announce(before, true);
        announce(inStatement, true);
    }

    /** Announces the loss ahead of the message that ends a statement. The replay comes last, next to its error. */
    void statementEnds(boolean failed) {
        if (!any) {
            return;
        }
        any = false;
        announce();
        before.moveTo(small);
        inStatement.moveTo(small);
        announce(small, true);
        if (failed) {
            replay.deliver((frame, severity) -> inject(frame, severity, context.replays));
        }
        before.statementEnds();
        small.statementEnds();
        inStatement.statementEnds();
        replay.clear();
    }

    void release() {
        replay.clear();
    }

    private void probe(long now) {
        nextProbe = now + probeGap;
        probeGap = LATER_PROBE_NANOS;
        if (!announce(inStatement, false)) {
            inject(BackendMessages.notice("checking that the client still reads"), Severity.NOTICE, context.summaries);
        }
    }

    private boolean announce(Summary summary, boolean onlyIfWorthIt) {
        ByteBuf message = summary.take(onlyIfWorthIt && told && !summary.begun(), told ? null : hint());
        if (message != null) {
            told = true;
            inject(message, Severity.NOTICE, context.summaries);
        }
        return message != null;
    }

    private String hint() {
        return context.policy.sessionOverride()
                ? "To see every notice in this session: SET pghush.mode = observe"
                : "The proxy's operator can see them with: pghush tail";
    }

    private void inject(ByteBuf frame, Severity severity, Count kind) {
        counting.injected(kind, severity, frame.readableBytes());
        output.insert(frame);
    }
}
