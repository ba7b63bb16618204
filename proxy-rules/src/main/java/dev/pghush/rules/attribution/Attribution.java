package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Glob;
import dev.pghush.rules.text.SqlText;
import dev.pghush.rules.text.Template;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Groups notices by where they come from. Each thread has a table of its own, and a reader merges them. */
public final class Attribution implements Watcher {
    /** The {@code function} label of a notice that comes from no function. */
    private static final String NO_FUNCTION = "_none";

    private static final int MAX_GROUPS = 1024;

    /** A group whose template, statement and six names are all as long as they can be. */
    private static final int GROUP_BYTES = 2048;

    private final Glob[] helpers;
    private final Books books;
    private final LabelSets functions;
    private final List<HeavyGroups> tables = new CopyOnWriteArrayList<>();

    @SuppressWarnings("ThreadLocalUsage") // Its state belongs to a thread and to this instance.
    private final ThreadLocal<Loop> loops;

    /**
     * Makes empty tables, each as large as it may be if there is one thread.
     *
     * @param helpers logging helpers, whose callers are blamed instead
     * @param labelSets how many pairs of database and function are counted by name in the books
     */
    public Attribution(List<Glob> helpers, Books books, int labelSets) {
        this(helpers, books, labelSets, 1);
    }

    /** The same for so many threads, whose tables together keep to a share of the heap. */
    public Attribution(List<Glob> helpers, Books books, int labelSets, int threads) {
        this.helpers = helpers.toArray(Glob[]::new);
        this.books = books;
        this.functions = new LabelSets(labelSets);
        int capacity = HeapShares.fit(HeapShares.ATTRIBUTION / threads, GROUP_BYTES, MAX_GROUPS);
        loops = ThreadLocal.withInitial(() -> {
            HeavyGroups table = new HeavyGroups(capacity);
            tables.add(table);
            return new Loop(table);
        });
    }

    @Override
    public SessionWatcher open(SessionView session) {
        return new SessionAttribution(session, loops.get());
    }

    /** All groups, largest first. */
    public List<Offender> offenders(long now) {
        Map<Long, Offender> merged = new HashMap<>();
        // A table without a group may hide as much of it as its floor. One with it may hide what it inherited.
        Map<HeavyGroups, Long> floors = tables.stream().collect(Collectors.toMap(table -> table, HeavyGroups::floor));
        long allFloors = floors.values().stream().mapToLong(floor -> floor).sum();
        floors.forEach((table, floor) -> {
            for (Group group : table.groups()) {
                long error = group.inherited - floor + (merged.containsKey(group.key) ? 0 : allFloors);
                merged.merge(group.key, group.snapshot(error, now), Offender::plus);
            }
        });
        return merged.values().stream()
                .sorted(Comparator.comparingLong(Offender::bytes).reversed())
                .toList();
    }

    /** What the sessions of one thread share. All that is large, or that holds on to a notice, is here. */
    private static final class Loop {
        final HeavyGroups table;
        final RecentKeys recentKeys = new RecentKeys();
        final CallStack stack = new CallStack();
        long sessions;

        // The statement that was last cleared of its literals, and whose it is.
        String statement = "";
        long statementSession;
        long statementNumber;

        Loop(HeavyGroups table) {
            this.table = table;
        }
    }

    private final class SessionAttribution implements SessionWatcher {
        private final SessionView session;
        private final Loop loop;
        private final HeavyGroups table;
        private final CallStack stack;
        private final long number;

        private @Nullable SessionIdentity hashed;
        private long identityHash;

        SessionAttribution(SessionView session, Loop loop) {
            this.session = session;
            this.loop = loop;
            table = loop.table;
            stack = loop.stack;
            number = ++loop.sessions;
        }

        @Override
        public void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
            if (!session.authenticated()) {
                return;
            }
            long key = key(notice);
            Group group = table.find(key);
            if (group == null) {
                group = group(key, notice, now);
                table.admit(group);
            }
            group.add(notice, suppressedBytes, suppressibleBytes, now);
            table.grew(group);
        }

        private long key(Notice notice) {
            long likeness = Hash.add(identityHash(), notice.likeness());
            long key = loop.recentKeys.get(likeness);
            if (key == RecentKeys.UNKNOWN) {
                key = Hash.add(Hash.add(identityHash(), notice.severity().ordinal()), Template.hash(message(notice)));
                key = toBlamed(notice) ? stack.addTo(key) : key;
                loop.recentKeys.put(likeness, key);
            }
            return key;
        }

        /** Moves the stack to the innermost function that is no helper, or else to the innermost, if there is any. */
        private boolean toBlamed(Notice notice) {
            for (stack.reset(notice.text(Field.CONTEXT)); stack.next(); ) {
                if (!inHelper()) {
                    return true;
                }
            }
            return stack.reset(notice.text(Field.CONTEXT)).next();
        }

        private boolean inHelper() {
            for (Glob helper : helpers) {
                if (stack.named(helper)) {
                    return true;
                }
            }
            return false;
        }

        private Group group(long key, Notice notice, long now) {
            String innermost = stack.reset(notice.text(Field.CONTEXT)).next() ? stack.name() : "";
            boolean inFunction = toBlamed(notice);
            String function = inFunction ? stack.name() : "";
            SessionIdentity who = session.identity();
            Origin origin = new Origin(
                    Template.of(message(notice)),
                    function,
                    inFunction ? stack.line() : 0,
                    notice.severity(),
                    who.user(),
                    who.database(),
                    who.application());
            CharSequence sqlState = requireNonNullElse(notice.text(Field.SQLSTATE), "");
            Sample sample = new Sample(
                    notice.source(),
                    sqlState.length() == 5 ? sqlState.toString() : "",
                    innermost.equals(function) ? "" : innermost,
                    stack.next() ? stack.name() : "",
                    statement());
            String label = inFunction ? function : NO_FUNCTION;
            boolean named = functions.admit(who.database(), label);
            Function<String, Count> byOutcome = outcome -> books.ledger()
                    .count(
                            Measure.FUNCTION,
                            named ? who.database() : LabelSets.OTHER,
                            named ? label : LabelSets.OTHER,
                            outcome);
            return new Group(key, table.floor(), origin, sample, byOutcome, now);
        }

        private String statement() {
            if (loop.statementSession != number || loop.statementNumber != session.statementNumber()) {
                loop.statementSession = number;
                loop.statementNumber = session.statementNumber();
                loop.statement = SqlText.withoutLiterals(requireNonNullElse(session.statement(), ""));
            }
            return loop.statement;
        }

        @SuppressWarnings("ReferenceEquality") // An identity is replaced, never changed.
        private long identityHash() {
            SessionIdentity who = session.identity();
            if (who != hashed) {
                hashed = who;
                identityHash = Hash.add(Hash.add(Hash.add(Hash.EMPTY, who.user()), who.database()), who.application());
            }
            return identityHash;
        }

        private static CharSequence message(Notice notice) {
            return requireNonNullElse(notice.text(Field.MESSAGE), "");
        }
    }
}
