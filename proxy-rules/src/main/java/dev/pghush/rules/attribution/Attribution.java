package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNull;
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
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.site.RecentKeys;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.template.Learner;
import dev.pghush.rules.internal.template.Tokens;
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

/** Groups notices by their site, user, database and application. Each thread has a table of its own, and a reader merges them. */
public final class Attribution implements Watcher {
    /** The {@code function} label of a notice that comes from no function. */
    private static final String NO_FUNCTION = "_none";

    private static final int MAX_GROUPS = 1024;
    private static final int MAX_PLACE = 80;

    /** A group whose template, statement and names are all long. */
    private static final int GROUP_BYTES = 3072;

    /** Of the messages that differ from a recent one only in their digits, one in so many is learned from. */
    private static final int LEARNED_ONE_IN = 64;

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
        this.books = books;
        this.functions = new LabelSets(labelSets);
        int capacity = HeapShares.fit(HeapShares.ATTRIBUTION / threads, GROUP_BYTES, MAX_GROUPS);
        loops = ThreadLocal.withInitial(() -> {
            HeavyGroups table = new HeavyGroups(capacity);
            tables.add(table);
            return new Loop(table, new Sites(helpers));
        });
    }

    @Override
    public SessionWatcher open(SessionView session) {
        return new SessionAttribution(session, loops.get());
    }

    /** All groups, largest first. */
    public List<Offender> offenders(long now) {
        // A table without a group may hide as much of it as its floor. One with it may hide what it inherited.
        Map<HeavyGroups, Long> floors = tables.stream().collect(Collectors.toMap(table -> table, HeavyGroups::floor));
        long allFloors = floors.values().stream().mapToLong(floor -> floor).sum();
        Map<HeavyGroups, List<Group>> groups =
                floors.keySet().stream().collect(Collectors.toMap(table -> table, HeavyGroups::groups));
        Map<Long, SiteView> sites = groups.values().stream()
                .flatMap(List::stream)
                .collect(Collectors.toMap(group -> group.origin.site(), SiteView::of, SiteView::plus));
        Map<Long, Offender> merged = new HashMap<>();
        floors.forEach((table, floor) -> {
            for (Group group : requireNonNull(groups.get(table))) {
                long error = group.inherited - floor + (merged.containsKey(group.key) ? 0 : allFloors);
                SiteView site = requireNonNull(sites.get(group.origin.site()));
                merged.merge(group.key, group.snapshot(site, error, now), Offender::plus);
            }
        });
        return merged.values().stream()
                .sorted(Comparator.comparingLong(Offender::bytes).reversed())
                .toList();
    }

    /** What the sessions of one thread share. All that is large, or that holds on to a notice, is here. */
    private static final class Loop {
        final HeavyGroups table;
        final Sites sites;
        final Tokens tokens = new Tokens();

        /** The group that each recent kind of message was learned by. */
        final RecentKeys learned = new RecentKeys();

        long sessions;

        // The statement that was last cleared of its literals, and whose it is.
        String statement = "";
        long statementSession;
        long statementNumber;

        Loop(HeavyGroups table, Sites sites) {
            this.sites = sites;
            this.table = table;
        }
    }

    private final class SessionAttribution implements SessionWatcher {
        private final SessionView session;
        private final Loop loop;
        private final HeavyGroups table;
        private final long number;

        private @Nullable SessionIdentity hashed;
        private long identityHash;

        SessionAttribution(SessionView session, Loop loop) {
            this.session = session;
            this.loop = loop;
            table = loop.table;
            number = ++loop.sessions;
        }

        @Override
        public void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
            if (!session.authenticated()) {
                return;
            }
            long site = loop.sites.blamed(notice, session);
            long key = Hash.add(identityHash(), site);
            Group group = table.find(key);
            if (group == null) {
                group = group(key, site, notice, now);
                table.admit(group);
            } else {
                learn(group, notice);
            }
            group.add(
                    notice,
                    suppressedBytes,
                    suppressibleBytes,
                    number << Integer.SIZE ^ session.statementNumber(),
                    now);
            table.grew(group);
        }

        /** Cutting a message into words costs more than all else that is done for it, and a flood's are much alike. */
        private void learn(Group group, Notice notice) {
            long likeness = notice.likeness();
            boolean due = group.notices() < LEARNED_ONE_IN || group.notices() % LEARNED_ONE_IN == 0;
            if (due || loop.learned.get(likeness) != group.key) {
                loop.learned.put(likeness, group.key);
                group.learner.see(message(notice), loop.tokens);
                group.severalCallers =
                        group.severalCallers || loop.sites.withCallers(notice, session) != group.firstCallers;
            }
        }

        private Group group(long key, long site, Notice notice, long now) {
            long callers = loop.sites.withCallers(notice, session);
            CallStack stack = loop.sites.stack();
            String innermost = stack.reset(notice.text(Field.CONTEXT)).next() ? stack.name() : "";
            boolean inFunction = loop.sites.toBlamed(notice);
            String function = inFunction ? stack.name() : "";
            SessionIdentity who = session.identity();
            Origin origin = new Origin(
                    Template.of(message(notice)),
                    function,
                    inFunction ? stack.line() : 0,
                    notice.severity(),
                    who.user(),
                    who.database(),
                    who.application(),
                    site,
                    inFunction ? stack.schema() : "",
                    serverPlace(notice));
            CharSequence sqlState = requireNonNullElse(notice.text(Field.SQLSTATE), "");
            Sample sample = new Sample(
                    notice.source(),
                    sqlState.toString().matches("[0-9A-Z]{5}") ? sqlState.toString() : "",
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
            return new Group(
                    key,
                    table.floor(),
                    origin,
                    sample,
                    new Learner(message(notice), loop.tokens),
                    callers,
                    byOutcome,
                    now);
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

        private static String serverPlace(Notice notice) {
            CharSequence file = notice.text(Field.FILE);
            if (notice.source() != Source.SERVER || file == null) {
                return "";
            }
            String place = file + ":" + requireNonNullElse(notice.text(Field.LINE), "0");
            return place.substring(0, Math.min(place.length(), MAX_PLACE));
        }

        private static CharSequence message(Notice notice) {
            return requireNonNullElse(notice.text(Field.MESSAGE), "");
        }
    }
}
