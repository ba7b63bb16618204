package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.tally.Excerpt;
import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.text.Glob;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Feeds what is being suppressed to those who listen. A listener that falls behind loses lines and slows nobody. */
public final class Tail implements Watcher {
    private static final int BACKLOG = 100;
    private static final int MAX_TEXT = 1000;

    /** A line without its texts. */
    private static final int LINE_BYTES = 512;

    /**
     * A suppressed notice.
     *
     * @param observed whether it was delivered all the same, in observe mode
     * @param function the one that is blamed, as in attribution, and {@code line} the line in it
     * @param site that function with its schema and line, or else the place in the server's source
     * @param shortened whether a text was too long. That text then ends in a mark.
     * @param fields its {@link Notice#otherFields}
     */
    public record Line(
            String rule,
            boolean observed,
            Severity severity,
            SessionIdentity session,
            String function,
            int line,
            String message,
            String site,
            long siteId,
            int pid,
            String detail,
            String context,
            boolean shortened,
            Map<String, String> fields) {
        /** A line with no further fields. */
        public Line(
                String rule,
                boolean observed,
                Severity severity,
                SessionIdentity session,
                String function,
                int line,
                String message,
                String site,
                long siteId,
                int pid,
                String detail,
                String context,
                boolean shortened) {
            this(
                    rule, observed, severity, session, function, line, message, site, siteId, pid, detail, context,
                    shortened, Map.of());
        }

        /** A line of which only the message is known. */
        public Line(
                String rule,
                boolean observed,
                Severity severity,
                SessionIdentity session,
                String function,
                int line,
                String message) {
            this(rule, observed, severity, session, function, line, message, function, 0, 0, "", "", false);
        }

        private int heapBytes() {
            return LINE_BYTES
                    + Character.BYTES * (message.length() + detail.length() + context.length())
                    + Excerpt.heapBytes(fields);
        }
    }

    /** One listener's lines. */
    public final class Subscription implements AutoCloseable {
        private final @Nullable String rule;
        private final OptionalLong site;
        private final Queue<Line> lines = new ConcurrentLinkedQueue<>();
        private final Semaphore room = new Semaphore(BACKLOG);
        private final AtomicInteger unusedPlaces = new AtomicInteger();
        private final LongAdder lost = new LongAdder();
        private volatile boolean closed;

        private Subscription(@Nullable String rule, OptionalLong site) {
            this.site = site;
            this.rule = rule;
        }

        /** Takes the lines that wait. */
        public List<Line> take() {
            List<Line> taken = new ArrayList<>();
            for (Line line = lines.poll(); line != null; line = lines.poll()) {
                taken.add(line);
                heap.give(line.heapBytes());
            }
            room.release(taken.size() + unusedPlaces.getAndSet(0));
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

        /** Takes a place in the backlog. In a flood there mostly is none, and then no line needs to be made. */
        private boolean makeRoom() {
            boolean made = room.tryAcquire();
            if (!made) {
                lost.increment();
            }
            return made;
        }

        private void add(Line line) {
            if (!heap.take(line.heapBytes())) {
                // The place stays taken until the next take, so that a full heap is not tried for each notice.
                unusedPlaces.incrementAndGet();
                lost.increment();
                return;
            }
            lines.add(line);
            if (closed) {
                // Nobody else will give the line's room back.
                take();
            }
        }
    }

    private final List<Subscription> subscriptions = new CopyOnWriteArrayList<>();
    private final ByteQuota heap = new ByteQuota(HeapShares.TAILS);

    @SuppressWarnings("ThreadLocalUsage") // Its state belongs to a thread and to this instance.
    private final ThreadLocal<Sites> sites;

    /** Makes a tail that blames the innermost function. */
    public Tail() {
        this(List.of());
    }

    /** Makes a tail that blames the callers of these logging helpers. */
    public Tail(List<Glob> helpers) {
        sites = ThreadLocal.withInitial(() -> new Sites(helpers));
    }

    /** Starts to listen, to one rule or, for null, to all. */
    public Subscription subscribe(@Nullable String rule) {
        return subscribe(rule, OptionalLong.empty());
    }

    /** The same for one site, if one is given. No flood of another site then takes the place of its lines. */
    public Subscription subscribe(@Nullable String rule, OptionalLong site) {
        Subscription subscription = new Subscription(rule, site);
        subscriptions.add(subscription);
        return subscription;
    }

    @Override
    public SessionWatcher open(SessionView session) {
        return (notice, verdict, suppressedBytes, suppressibleBytes, now) -> {
            if (!subscriptions.isEmpty()) {
                publish(notice, verdict, session);
            }
        };
    }

    private void publish(Notice notice, Verdict verdict, SessionView session) {
        String rule = verdict.rule();
        Line line = null;
        for (Subscription subscription : subscriptions) {
            if (rule != null
                    && (subscription.rule == null || subscription.rule.equals(rule))
                    && (subscription.site.isEmpty()
                            || subscription.site.getAsLong() == sites.get().blamed(notice, session))
                    && subscription.makeRoom()) {
                line = line != null ? line : line(notice, rule, verdict.suppression() == null, session);
                subscription.add(line);
            }
        }
    }

    private Line line(Notice notice, String rule, boolean observed, SessionView session) {
        Site site = Site.of(notice, session, sites.get());
        Map<String, String> whole = notice.otherFields();
        Map<String, String> fields = Excerpt.of(whole, MAX_TEXT);
        return new Line(
                rule,
                observed,
                notice.severity(),
                session.identity(),
                site.function(),
                site.line(),
                text(notice, Field.MESSAGE),
                site.place(),
                site.hash(),
                session.backendPid(),
                text(notice, Field.DETAIL),
                text(notice, Field.CONTEXT),
                Stream.of(Field.MESSAGE, Field.DETAIL, Field.CONTEXT)
                                .map(notice::text)
                                .anyMatch(text -> text != null && text.length() > MAX_TEXT)
                        || !fields.equals(whole),
                fields);
    }

    private static String text(Notice notice, Field field) {
        return Excerpt.of(requireNonNullElse(notice.text(field), ""), MAX_TEXT);
    }
}
