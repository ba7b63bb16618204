package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.memory.Room;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.text.CallStack;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Feeds what is being suppressed to those who listen. A listener that falls behind loses lines and slows nobody. */
public final class Tail implements Watcher {
    private static final int BACKLOG = 100;
    private static final int MAX_MESSAGE = 1000;

    /** A line without its message. */
    private static final int LINE_BYTES = 256;

    /**
     * A suppressed notice.
     *
     * @param observed whether it was delivered all the same, in observe mode
     */
    public record Line(
            String rule,
            boolean observed,
            Severity severity,
            SessionIdentity session,
            String function,
            int line,
            String message) {}

    /** One listener's lines. */
    public final class Subscription implements AutoCloseable {
        private final @Nullable String rule;
        private final Queue<Line> lines = new ConcurrentLinkedQueue<>();
        private final Semaphore room = new Semaphore(BACKLOG);
        private final LongAdder lost = new LongAdder();
        private volatile boolean closed;

        private Subscription(@Nullable String rule) {
            this.rule = rule;
        }

        /** Takes the lines that wait. */
        public List<Line> take() {
            List<Line> taken = new ArrayList<>();
            for (Line line = lines.poll(); line != null; line = lines.poll()) {
                taken.add(line);
                heap.give(bytes(line.message.length()));
            }
            room.release(taken.size());
            return taken;
        }

        /** How many lines have been lost so far. */
        public long lost() {
            return lost.sum();
        }

        @Override
        public void close() {
            closed = true;
            subscriptions.remove(this);
            take();
        }

        private boolean makeRoom(int messageLength) {
            if (room.tryAcquire()) {
                if (heap.take(bytes(messageLength))) {
                    return true;
                }
                room.release();
            }
            lost.increment();
            return false;
        }

        private void add(Line line) {
            lines.add(line);
            if (closed) {
                // Nobody else will give the line's room back.
                take();
            }
        }
    }

    private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
    private final Room heap = new Room(HeapShares.TAILS);

    /** Starts to listen, to one rule or, for null, to all. */
    public Subscription subscribe(@Nullable String rule) {
        Subscription subscription = new Subscription(rule);
        subscriptions.add(subscription);
        return subscription;
    }

    @Override
    public SessionWatcher open(SessionView session) {
        return (notice, verdict, suppressedBytes, suppressibleBytes, now) -> {
            if (!subscriptions.isEmpty()) {
                publish(notice, verdict, session.identity());
            }
        };
    }

    private static int bytes(int messageLength) {
        return LINE_BYTES + Character.BYTES * messageLength;
    }

    private void publish(Notice notice, Verdict verdict, SessionIdentity who) {
        Suppression suppression = verdict.suppression();
        String rule = suppression != null ? suppression.rule() : verdict.suppressibleBy();
        for (Subscription subscription : subscriptions) {
            if (rule == null || (subscription.rule != null && !subscription.rule.equals(rule))) {
                continue;
            }
            CharSequence message = requireNonNullElse(notice.text(Field.MESSAGE), "");
            int length = Math.min(message.length(), MAX_MESSAGE);
            if (!subscription.makeRoom(length)) {
                continue;
            }
            CallStack stack = new CallStack().reset(notice.text(Field.CONTEXT));
            boolean inFunction = stack.next();
            subscription.add(new Line(
                    rule,
                    suppression == null,
                    notice.severity(),
                    who,
                    inFunction ? stack.name() : "",
                    inFunction ? stack.line() : 0,
                    message.subSequence(0, length).toString()));
        }
    }
}
