package dev.pghush.rules.internal.tally;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.engine.Engine;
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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tallies notices by their site, route, user, database and application. Each thread has a table of its own, and a reader merges them. */
public final class SiteTallies {
    private static final int MAX_TALLIES = 1024;
    private static final int MAX_SITES = 64 * 1024;

    /** A tally whose template, statement and names are all long. */
    private static final int TALLY_BYTES = 3072;

    /** Of the messages that differ from a recent one only in their digits, one in so many is learned from. */
    private static final int LEARNED_ONE_IN = 64;

    /** From this many bytes on, a tally may have one of the names that are kept for floods. */
    private static final int HEAVY_BYTES = 64 * 1024;

    private static final int MAX_CALLERS = 8;

    private final ByteQuota detailsQuota = new ByteQuota(HeapShares.DETAILS);
    private final SeriesNames names;
    private final boolean bySession;
    private final Floods floods = new Floods();
    private final AtomicLong routes = new AtomicLong();
    private final List<HeavyHitters<SiteTally>> tables = new CopyOnWriteArrayList<>();

    @SuppressWarnings("ThreadLocalUsage") // Its state belongs to a thread and to this instance.
    private final ThreadLocal<PerThread> perThread;

    /**
     * Makes empty tables for so many threads, which together keep to a share of the heap.
     *
     * @param helpers logging helpers, whose callers are blamed instead
     * @param labelSets how many pairs of database and function are counted by name in the books
     */
    public SiteTallies(List<Glob> helpers, int labelSets, int threads) {
        this(
                helpers,
                labelSets,
                threads,
                HeapShares.fit(HeapShares.ATTRIBUTION / threads, TALLY_BYTES, MAX_TALLIES),
                true);
    }

    private SiteTallies(List<Glob> helpers, int labelSets, int threads, int capacity, boolean bySession) {
        this.bySession = bySession;
        names = new SeriesNames(labelSets);
        perThread = ThreadLocal.withInitial(() -> {
            HeavyHitters<SiteTally> table = new HeavyHitters<>(capacity);
            tables.add(table);
            return new PerThread(table, new Sites(helpers), new Bursts(threads));
        });
    }

    /**
     * Makes tables with one tally for a site, whoever hears it, so that no number of users and applications can push a site
     * out. The tally has the names of its first session. Together the tables may fill so many bytes.
     */
    public static SiteTallies bySiteAlone(List<Glob> helpers, int threads, long heapBytes) {
        return new SiteTallies(helpers, 0, threads, HeapShares.fit(heapBytes / threads, TALLY_BYTES, MAX_SITES), false);
    }

    /** A watcher for the sessions of a route, which counts their functions and sites in that route's books too. */
    public Watcher watcher(Books books) {
        // A route that is removed and comes back has new books, and so it needs new tallies.
        long route = Hash.add(Hash.EMPTY, routes.incrementAndGet());
        return session -> new SessionCounter(session, perThread.get(), books, route);
    }

    /** The floods that are under way. */
    public Floods floods() {
        return floods;
    }

    /** The rows of all threads and routes added up. {@code span} is for how long they have been counted. */
    public Ranking<SiteRow> ranking(Moment now, Duration span) {
        return Ranking.merge(tables.stream()
                .map(table -> table.ranking(tally -> tally.row(now, span)))
                .toList());
    }

    /**
     * What is known of a site beyond its counts.
     *
     * @param rules gives those of a route, if it is still there
     */
    public SiteDetails details(String siteId, Function<String, Optional<Engine>> rules, Moment now, String replica) {
        // The bytes are read once, because they grow while the tallies are sorted.
        List<SiteTally> largestFirst = tables.stream()
                .flatMap(table -> table.tallies().stream())
                .filter(tally -> tally.site.id().equals(siteId))
                .map(tally -> Map.entry(-tally.bytes(), tally))
                .sorted(Map.Entry.comparingByKey())
                .map(Map.Entry::getValue)
                .toList();
        List<SiteTally> ranked = SiteDetails.oneOfEachFirst(largestFirst, tally -> Optional.ofNullable(tally.rule));
        SiteDetails sum = SiteDetails.none(siteId);
        for (int rank = 0; rank < ranked.size(); rank++) {
            // Trying the rules is the costly part, so only the first tallies get it.
            Function<String, Optional<Engine>> tried =
                    rank < SiteDetails.MAX_RULINGS ? rules : route -> Optional.empty();
            sum = sum.plus(ranked.get(rank).details.read(siteId, tried, now, replica));
        }
        return sum;
    }

    /** What the sessions of one thread share. All that is large, or that holds on to a notice, is here. */
    private static final class PerThread {
        final HeavyHitters<SiteTally> table;
        final Sites sites;
        final Bursts bursts;
        final Tokens tokens = new Tokens();

        /** The key of the tally that each recent kind of message was learned by. */
        final RecentKeys learned = new RecentKeys();

        long sessions;

        // The statement that was last cleared of its literals, and whose it is.
        String statement = "";
        long statementSession;
        long statementNumber;

        PerThread(HeavyHitters<SiteTally> table, Sites sites, Bursts bursts) {
            this.table = table;
            this.sites = sites;
            this.bursts = bursts;
        }
    }

    private final class SessionCounter implements Watcher.SessionWatcher {
        private final SessionView session;
        private final PerThread thread;
        private final Books books;
        private final long route;
        private final long number;

        private @Nullable SessionIdentity hashed;
        private long identityHash;
        private String loudestSite = "";
        private long loudestBytes;
        private long loudestStatement;
        private long loudestAt;

        SessionCounter(SessionView session, PerThread thread, Books books, long route) {
            this.session = session;
            this.thread = thread;
            this.books = books;
            this.route = route;
            number = ++thread.sessions;
        }

        @Override
        public void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
            if (!session.authenticated()) {
                return;
            }
            int size = notice.wireBytes();
            long site = thread.sites.blamed(notice, session);
            long key = bySession ? Hash.add(identityHash(), site) : site;
            SiteTally tally = thread.table.find(key);
            if (tally == null) {
                tally = newTally(notice, now);
                thread.table.admit(key, tally);
                noteCall(tally, notice);
            } else if (learn(key, tally, notice) || tally.statementHash != session.statementHash()) {
                noteCall(tally, notice);
            }
            if (!tally.bySite.named() && tally.bytes() < HEAVY_BYTES && tally.bytes() + size >= HEAVY_BYTES) {
                tally.bySite = names.ofSite(books, tally.site, tally.who, true);
            }

            Burst burst = thread.bursts.of(Hash.add(site, number), now);
            if (burst.add(size, verdict, suppressedBytes, suppressibleBytes, session.statementNumber(), now)) {
                tally.flooded = true;
                floods.began(burst, session, tally.site.place(), tally.site.id());
            }
            noteLoudest(burst, tally.site, now);

            tally.add(notice, suppressedBytes, suppressibleBytes, burst.atFirstOfStatement(), now);
            tally.rule = verdict.rule();
            thread.table.add(tally, size);
            tally.details.add(notice, session, tally.bytes() >= HEAVY_BYTES, now);
        }

        @Override
        public String loudestSite() {
            return loudestSite;
        }

        /** A pooled session serves one job after another, so a site stays the loudest only until a pause or a later flood. */
        private void noteLoudest(Burst burst, Site site, long now) {
            if (burst.bytesInStatement() > loudestBytes
                    || now - loudestAt >= Burst.PAUSE
                    || (burst.floods() && session.statementNumber() != loudestStatement)) {
                loudestSite = site.place();
                loudestBytes = burst.bytesInStatement();
                loudestStatement = session.statementNumber();
                loudestAt = now;
            }
        }

        /**
         * Learns from a notice if it is worth it, and says whether it was. Cutting a message into words costs more than all
         * else that is done for it, and a flood's are much alike.
         */
        private boolean learn(long key, SiteTally tally, Notice notice) {
            long likeness = notice.likeness();
            boolean due = tally.notices < LEARNED_ONE_IN || tally.notices % LEARNED_ONE_IN == 0;
            if (!due && thread.learned.get(likeness) == key) {
                return false;
            }
            thread.learned.put(likeness, key);
            tally.learner.see(message(notice), thread.tokens);
            return true;
        }

        /** Looks at the callers and the statement that a notice came from, and keeps them if they are new. */
        private void noteCall(SiteTally tally, Notice notice) {
            long callers = thread.sites.withCallers(notice, session);
            tally.severalCallers |= callers != tally.site.firstCallers();
            tally.turnTo(session.statementHash());
            long key = Hash.add(callers, tally.statementHash);
            if (tally.details.wantsCall(key)) {
                List<String> places = new ArrayList<>();
                CallStack stack = thread.sites.stack();
                boolean inFunction = thread.sites.toBlamed(notice);
                while (inFunction && places.size() < MAX_CALLERS && stack.next()) {
                    places.add(Site.place(stack.schema(), stack.name(), stack.line()));
                }
                tally.details.addCall(key, new SiteDetails.Call(List.copyOf(places), statement()));
            }
        }

        private SiteTally newTally(Notice notice, long now) {
            Site site = Site.of(notice, session, thread.sites);
            CallStack stack = thread.sites.stack();
            SessionIdentity who = session.identity();
            return new SiteTally(
                    site,
                    who,
                    stack.next() ? stack.name() : "",
                    statement(),
                    new Learner(message(notice), thread.tokens),
                    new Details(detailsQuota, now),
                    names.ofFunction(books, site, who),
                    names.ofSite(books, site, who, false),
                    now);
        }

        private String statement() {
            if (thread.statementSession != number || thread.statementNumber != session.statementNumber()) {
                thread.statementSession = number;
                thread.statementNumber = session.statementNumber();
                thread.statement = SqlText.withoutLiterals(requireNonNullElse(session.statement(), ""));
            }
            return thread.statement;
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
