package dev.pghush.rules.attribution;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.Glob;
import dev.pghush.rules.text.Template;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Counts notices by their site, user, database and application, for a program that embeds the proxy. */
public final class Attribution implements Watcher {
    private final SiteTallies tallies;
    private final Watcher watcher;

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
        tallies = new SiteTallies(helpers, labelSets, threads);
        watcher = tallies.watcher(books);
    }

    @Override
    public SessionWatcher open(SessionView session) {
        return watcher.open(session);
    }

    /** All offenders, the largest first. {@code now} is in nanoseconds, on the clock that the notices came with. */
    public List<Offender> offenders(long now) {
        return SiteSum.of(ranking(now)).stream()
                .flatMap(site -> site.rows().stream())
                .map(Attribution::offender)
                .sorted(comparingLong(Offender::bytes).reversed())
                .toList();
    }

    /** The most that an offender which is not among the {@link #offenders} can have sent. */
    public long unlistedBytes() {
        return ranking(0).unlistedBytes();
    }

    /** The calendar is set to the notices' clock, so that the rows' times stay on it. */
    private Ranking<SiteRow> ranking(long now) {
        return tallies.ranking(new Moment(now, Instant.EPOCH.plusNanos(now)), Duration.ZERO);
    }

    private static Offender offender(SiteRow row) {
        Site site = row.site();
        SiteRow.Counts counts = row.counts();
        return new Offender(
                new Origin(
                        new Template(site.template()),
                        site.function(),
                        site.line(),
                        Words.parse(site.severity(), Severity.class),
                        row.user(),
                        row.database(),
                        row.application(),
                        site.hash(),
                        site.schema(),
                        site.serverPlace(),
                        row.routes().get(0)),
                new Sample(
                        Words.parse(site.source(), Source.class),
                        site.sqlstate(),
                        site.helper(),
                        row.caller(),
                        row.statement()),
                counts.notices(),
                counts.bytes(),
                counts.suppressedBytes(),
                counts.suppressibleBytes(),
                counts.contextBytes(),
                counts.errorBytes(),
                counts.recentBytesPerSecond(),
                MILLISECONDS.toNanos(counts.firstSeen()),
                MILLISECONDS.toNanos(counts.lastSeen()),
                counts.statements(),
                site.severalCallers(),
                counts.recentSuppressedBytesPerSecond(),
                counts.recentSuppressibleBytesPerSecond(),
                site.flooded());
    }
}
