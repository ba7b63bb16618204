package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.detail.GroupDetails;
import dev.pghush.rules.internal.flood.Burst;
import dev.pghush.rules.internal.flood.Bursts;
import dev.pghush.rules.internal.flood.Floods;
import dev.pghush.rules.internal.site.RecentKeys;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.template.Learner;
import dev.pghush.rules.internal.template.Tokens;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Glob;
import dev.pghush.rules.text.SqlText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Groups notices by their site, route, user, database and application. Each thread has a table of its own, and a reader merges them. */
public final class Attribution implements Watcher {
    private static final int MAX_GROUPS = 1024;

    /** A group whose template, statement and names are all long. */
    private static final int GROUP_BYTES = 3072;

    /** Of the messages that differ from a recent one only in their digits, one in so many is learned from. */
    private static final int LEARNED_ONE_IN = 64;

    /** From this many bytes on, a group may have one of the names that are kept for floods. */
    private static final int HEAVY_BYTES = 64 * 1024;

    private static final int MAX_CALLERS = 8;

    private final ByteQuota roomForDetails = new ByteQuota(HeapShares.DETAILS);
    private final Watcher usual;
    private final SeriesNames names;
    private final Floods floods = new Floods();
    private final AtomicLong routes = new AtomicLong();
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
        names = new SeriesNames(labelSets);
        int capacity = HeapShares.fit(HeapShares.ATTRIBUTION / threads, GROUP_BYTES, MAX_GROUPS);
        loops = ThreadLocal.withInitial(() -> {
            HeavyGroups table = new HeavyGroups(capacity);
            tables.add(table);
            return new Loop(table, new Sites(helpers), new Bursts(threads));
        });
        usual = forRoute(books);
    }

    @Override
    public SessionWatcher open(SessionView session) {
        return usual.open(session);
    }

    /** A watcher for the sessions of a route that has books of its own. This is no API. */
    public Watcher forRoute(Books books) {
        // A route that is removed and comes back has new books, and so it needs new groups.
        long route = Hash.add(Hash.EMPTY, routes.incrementAndGet());
        return session -> new SessionAttribution(session, loops.get(), books, route);
    }

    /** The floods that are under way. This is no API. */
    public Floods floods() {
        return floods;
    }

    /**
     * All groups, largest first.
     *
     * <p>A group's error is the most that the tables together can have missed of it. One that has the group can have
     * missed what the group inherited there, and one that lacks it can have missed its own floor. So the error begins as
     * the sum of all floors, and each table that has the group puts the inherited bytes in place of its floor. With floors
     * of 10 and 7, a group that is only in the first table and inherited 4 there has an error of 4 + 7.
     */
    public List<Offender> offenders(long now) {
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

    /** The details of a site's groups, the largest first. This is no API. */
    public List<GroupDetails> details(long site, long now) {
        // The bytes are read once, because they grow while the groups are sorted.
        return tables.stream()
                .flatMap(table -> table.groups().stream())
                .filter(group -> group.origin.site() == site)
                .map(group -> Map.entry(-group.bytes(), group))
                .sorted(Map.Entry.comparingByKey())
                .map(sized -> sized.getValue().details.snapshot(now))
                .toList();
    }

    /** The most that a group which is not among the {@link #offenders} can have sent. */
    public long unlistedBytes() {
        return tables.stream().mapToLong(HeavyGroups::floor).sum();
    }

    /** What the sessions of one thread share. All that is large, or that holds on to a notice, is here. */
    private static final class Loop {
        final HeavyGroups table;
        final Sites sites;
        final Bursts bursts;
        final Tokens tokens = new Tokens();

        /** The group that each recent kind of message was learned by. */
        final RecentKeys learned = new RecentKeys();

        long sessions;

        // The statement that was last cleared of its literals, and whose it is.
        String statement = "";
        long statementSession;
        long statementNumber;

        Loop(HeavyGroups table, Sites sites, Bursts bursts) {
            this.bursts = bursts;
            this.sites = sites;
            this.table = table;
        }
    }

    private final class SessionAttribution implements SessionWatcher {
        private final SessionView session;
        private final Loop loop;
        private final HeavyGroups table;
        private final Books books;
        private final long route;
        private final long number;

        private @Nullable SessionIdentity hashed;
        private long identityHash;
        private String loudestSite = "";
        private long loudestBytes;

        SessionAttribution(SessionView session, Loop loop, Books books, long route) {
            this.books = books;
            this.route = route;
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
                group = group(key, notice, now);
                table.admit(group);
                noteCall(group, notice);
            } else if (learn(group, notice) || group.statementHash != session.statementHash()) {
                noteCall(group, notice);
            }
            if (!group.bySite.named()
                    && group.bytes() < HEAVY_BYTES
                    && group.bytes() + notice.wireBytes() >= HEAVY_BYTES) {
                group.bySite = names.ofSite(books, group.origin, true);
            }
            group.add(
                    notice,
                    suppressedBytes,
                    suppressibleBytes,
                    number << Integer.SIZE ^ session.statementNumber(),
                    now);
            table.grew(group);
            group.details.add(notice, session, group.bytes() >= HEAVY_BYTES, now);

            Burst burst = loop.bursts.of(Hash.add(site, number), now);
            if (burst.add(
                    notice.wireBytes(), verdict, suppressedBytes, suppressibleBytes, session.statementNumber(), now)) {
                group.flooded = true;
                floods.began(burst, session, group.place, site);
            }
            if (burst.allBytes() > loudestBytes) {
                loudestBytes = burst.allBytes();
                loudestSite = group.place;
            }
        }

        @Override
        public String loudestSite() {
            return loudestSite;
        }

        /**
         * Learns from a notice if it is worth it, and says whether it was. Cutting a message into words costs more than all
         * else that is done for it, and a flood's are much alike.
         */
        private boolean learn(Group group, Notice notice) {
            long likeness = notice.likeness();
            boolean due = group.notices() < LEARNED_ONE_IN || group.notices() % LEARNED_ONE_IN == 0;
            if (!due && loop.learned.get(likeness) == group.key) {
                return false;
            }
            loop.learned.put(likeness, group.key);
            group.learner.see(message(notice), loop.tokens);
            return true;
        }

        /** Looks at the callers and the statement that a notice came from, and keeps them if they are new. */
        private void noteCall(Group group, Notice notice) {
            long callers = loop.sites.withCallers(notice, session);
            group.severalCallers |= callers != group.firstCallers;
            group.statementHash = session.statementHash();
            long key = Hash.add(callers, group.statementHash);
            if (group.details.wantsCall(key)) {
                List<String> names = new ArrayList<>();
                CallStack stack = loop.sites.stack();
                boolean inFunction = loop.sites.toBlamed(notice);
                while (inFunction && names.size() < MAX_CALLERS && stack.next()) {
                    names.add(Origin.place(stack.schema(), stack.name(), stack.line()));
                }
                group.details.addCall(key, new GroupDetails.Call(List.copyOf(names), statement()));
            }
        }

        private Group group(long key, Notice notice, long now) {
            long callers = loop.sites.withCallers(notice, session);
            CallStack stack = loop.sites.stack();
            String innermost = stack.reset(notice.text(Field.CONTEXT)).next() ? stack.name() : "";
            Origin origin = Origin.of(notice, session, loop.sites);
            CharSequence sqlState = requireNonNullElse(notice.text(Field.SQLSTATE), "");
            Sample sample = new Sample(
                    notice.source(),
                    sqlState.toString().matches("[0-9A-Z]{5}") ? sqlState.toString() : "",
                    innermost.equals(origin.function()) ? "" : innermost,
                    stack.next() ? stack.name() : "",
                    statement());
            return new Group(
                    key,
                    table.floor(),
                    origin,
                    sample,
                    new Learner(message(notice), loop.tokens),
                    new Details(roomForDetails, now),
                    callers,
                    names.ofFunction(books, origin),
                    names.ofSite(books, origin, false),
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
                identityHash = Hash.add(Hash.add(Hash.add(route, who.user()), who.database()), who.application());
            }
            return identityHash;
        }

        private static CharSequence message(Notice notice) {
            return requireNonNullElse(notice.text(Field.MESSAGE), "");
        }
    }
}
