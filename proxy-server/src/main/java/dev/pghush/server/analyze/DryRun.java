package dev.pghush.server.analyze;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Mode;
import dev.pghush.rules.Mute;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.rules.internal.engine.Engines;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.StartupSettings;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gives a log's notices to the rules and the attribution, as an observing proxy would have, on the log's clock. */
final class DryRun {
    /** Beyond these, the session that has been silent for longest is forgotten, and its limits start anew. */
    private static final int MAX_SESSIONS = 4096;

    /** More than the rows that the attribution keeps. */
    private static final int MAX_ROWS = 4096;

    private static final int MAX_HELD_BYTES = 512;

    /** Sessions write their entries a little out of order. A longer step back means that another log has begun. */
    private static final long DISORDER = SECONDS.toNanos(2);

    /** Names that a log has whatever the applications do. */
    private static final Set<String> NO_SUSPECTS = Set.of("[unknown]", "postgres", "rdsadmin");

    private record Session(
            LoggedSession view,
            SessionPolicy policy,
            @Nullable Mute mute) {}

    /** A row's bytes in the log. The table weighs it by its bytes on the wire. */
    private static final class InLog extends HeavyHitters.Tally {
        long logBytes;

        /** Gives the attribution the row's first notice, if that has been held back. */
        @Nullable
        Consumer<SessionPolicy> first;
    }

    private final SiteTallies tallies;
    final MissingFields missing = new MissingFields();

    /** The notices' weight on the wire and in the log. That of the remote ones is part of the latter. */
    final Count onWire = new Count();

    final Count inLog = new Count();
    final Count remoteInLog = new Count();

    /** What each rule and mute would have cut. */
    final Map<String, Count> cuts = new TreeMap<>();

    /** The latest user of an application that the log has named. */
    String someUser = "";

    private final String routeName;
    private final Engine engine;
    private final int inspected;
    private final Sites sites;
    private final HeavyHitters<InLog> inLogByRow = new HeavyHitters<>(MAX_ROWS);
    private final Map<String, Session> sessions = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<String, Session> links = new LinkedHashMap<>(16, 0.75f, true);

    // The time of the latest entry that had one. The limits get a clock that follows it, but never goes back.
    private long time;
    private long clock;
    private long clockAhead;

    DryRun(StartupSettings settings, RouteSettings route) {
        RuleSet rules = route.rules();
        Books books = new Books();
        routeName = route.name();
        tallies = new SiteTallies(settings.skipFunctions(), 0, 1);
        engine = new Engines(settings.keys(), settings.skipFunctions())
                .start(
                        new RuleSet(rules.rules(), rules.mutes(), Mode.OBSERVE, rules.summary(), rules.heartbeat()),
                        books,
                        List.of(tallies.watcher(books)));
        inspected = settings.noticeInspect();
        sites = new Sites(settings.skipFunctions());
    }

    void take(Entry entry) {
        advanceTo(entry.head.time());
        if (!entry.head.user().isEmpty() && !NO_SUSPECTS.contains(entry.head.user())) {
            someUser = entry.head.user();
        }
        Severity severity = entry.level.notice;
        if (severity != null && !entry.background) {
            notice(entry, severity);
        } else if (endsStatement(entry) && sessions.containsKey(entry.head.session())) {
            sessions.get(entry.head.session()).view.statementEnded();
        }
    }

    /** The attribution's rows, whose errors cover the notices that it was not given. */
    Ranking<SiteRow> ranking(Moment end, Duration span) {
        Ranking<SiteRow> ranking = tallies.ranking(end, span);
        long floor = inLogByRow.floor();
        return new Ranking<>(
                ranking.rows().stream()
                        .map(row -> {
                            InLog tally = find(row);
                            return row.plusError(
                                    tally == null
                                            ? floor
                                            : tally.errorBytes() + (tally.first == null ? 0 : tally.bytes()));
                        })
                        .toList(),
                ranking.unlistedBytes() + 2 * floor);
    }

    /** The bytes that a row's notices take in the log. A row too small to be remembered gets the log's average. */
    long logBytes(SiteRow row) {
        InLog tally = find(row);
        return tally == null ? Math.round((double) row.bytes() * inLog.bytes() / onWire.bytes()) : tally.logBytes;
    }

    private @Nullable InLog find(SiteRow row) {
        return inLogByRow.find(key(row.site().hash(), row.user(), row.database(), row.application()));
    }

    private void notice(Entry entry, Severity severity) {
        Session session = sessionOf(entry);
        session.view.begin(entry, clock);
        LoggedNotice notice = new LoggedNotice(entry, severity, inspected);
        Mute mute = session.mute;

        boolean muted = mute != null && severity.mutedAt(mute.level());
        Verdict verdict = muted ? Verdict.PASS : session.policy.judge(notice, clock);
        String rule = mute != null && muted ? mute.name() : verdict.suppressibleBy();
        int cut = rule != null ? cut(rule, 1, notice.wireBytes()) : trimmed(notice, verdict.trims());
        InLog row = inLogOf(sites.blamed(notice, session.view), session.view.identity());
        // A new row is the attribution's costliest step. Once small rows are being forgotten, one waits for a second
        // notice.
        if (row.bytes() == 0 && notice.wireBytes() <= row.errorBytes() && entry.bytes <= MAX_HELD_BYTES) {
            long when = time;
            row.first = policy -> policy.settled(notice, verdict, 0, cut, when);
        } else {
            if (row.first != null) {
                row.first.accept(session.policy);
                row.first = null;
            }
            session.policy.settled(notice, verdict, 0, cut, time);
        }
        row.logBytes += entry.bytes;
        inLogByRow.add(row, notice.wireBytes());
        onWire.add(1, notice.wireBytes());
        inLog.add(1, entry.bytes);
        if (entry.remote) {
            remoteInLog.add(1, entry.bytes);
        } else {
            missing.see(entry, severity);
        }
        session.view.end();
    }

    private int trimmed(LoggedNotice notice, List<Trim> trims) {
        return trims.isEmpty() ? 0 : notice.trim(trims, (trim, saved) -> cut(trim.rule(), 0, saved));
    }

    private int cut(String rule, int count, int bytes) {
        cuts.computeIfAbsent(rule, name -> new Count()).add(count, bytes);
        return bytes;
    }

    private Session sessionOf(Entry entry) {
        Map<String, Session> open = entry.remote ? links : sessions;
        Session session = open.get(entry.head.session());
        if (session == null || !session.view.owns(entry)) {
            LoggedSession view = new LoggedSession(entry, routeName);
            Mute mute = engine.rules().muteFor(view.identity()).orElse(null);
            session = new Session(view, engine.open(view), mute);
            open.put(entry.head.session(), session);
            if (open.size() > MAX_SESSIONS) {
                open.remove(open.keySet().iterator().next());
            }
        }
        return session;
    }

    private InLog inLogOf(long site, SessionIdentity who) {
        long key = key(site, who.user(), who.database(), who.application());
        InLog tally = inLogByRow.find(key);
        if (tally == null) {
            tally = new InLog();
            inLogByRow.admit(key, tally);
        }
        return tally;
    }

    private static long key(long site, String user, String database, String application) {
        return Hash.add(Hash.add(Hash.add(site, user.hashCode()), database.hashCode()), application.hashCode());
    }

    private void advanceTo(long next) {
        if (next != Timestamps.NONE) {
            time = next;
            clockAhead = clock - (next + clockAhead) > DISORDER ? clock - next : clockAhead;
            clock = Math.max(clock, next + clockAhead);
        }
    }

    private static boolean endsStatement(Entry entry) {
        String message = entry.get(EntryPart.MESSAGE);
        return entry.level == Level.ERROR
                || message.startsWith("statement: ")
                || message.startsWith("execute ")
                || (message.startsWith("duration: ") && !message.contains(" plan:"));
    }
}
