package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.protocol.ClientEncoding;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.Settings;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Report;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads logs once, and then tells what was in them. */
public final class Analysis {
    /** A file with no time in so many of its first bytes is taken to have none. */
    private static final int SEARCHED_BYTES = 4 << 20;

    private final double costPerGb;
    private final @Nullable String prefix;
    private final Charset otherEncoding;
    private final ReadCounts counts = new ReadCounts();
    private final DryRun dryRun;
    private final RuleSet rules;
    private final RepeatedLines repeated = new RepeatedLines();

    /**
     * What {@code --json} has beyond the shape of {@code /api/offenders}.
     *
     * @param offenders those of that shape, each with its {@code log_bytes}
     * @param repeatedLines empty unless all lines were asked for
     */
    public record InLog(
            String logFormat,
            long logBytes,
            long noticeLogBytes,
            long unreadLogBytes,
            long otherProgramsLogBytes,
            List<Map<String, Object>> offenders,
            List<RepeatedLines.Row> repeatedLines) {}

    /**
     * Prepares an analysis.
     *
     * @param route whose rules are tried
     * @param prefix the server's {@code log_line_prefix}, or null to find it
     * @param otherEncoding reads the lines that are not UTF-8; see {@link #encoding}
     */
    public Analysis(Settings settings, RouteSettings route, @Nullable String prefix, Charset otherEncoding) {
        costPerGb = settings.live().costPerGb();
        this.prefix = prefix;
        this.otherEncoding = otherEncoding;
        rules = route.rules();
        dryRun = new DryRun(settings.startup(), route);
    }

    /** The encoding of a name, which may be PostgreSQL's or Java's. */
    public static Optional<Charset> encoding(String given) {
        String name = given.toUpperCase(Locale.ROOT).replace("WINDOWS-", "WIN");
        // An unknown name also gives ISO 8859-1.
        return Optional.of(ClientEncoding.named(name))
                .filter(charset -> !charset.equals(ISO_8859_1) || name.matches("LATIN1|ISO.8859.1"));
    }

    /**
     * Reads files, the oldest first whatever their names.
     *
     * @param all whether to rank all {@link #repeatedLines}
     * @param progress hears the size of each piece
     */
    public void read(LogFiles files, boolean all, LongConsumer progress) throws IOException {
        Map<String, Long> starts = new HashMap<>();
        for (String name : files.names()) {
            starts.put(name, files.names().size() > 1 && LogFiles.regular(name) ? firstTime(name) : Long.MAX_VALUE);
        }
        List<String> oldestFirst = files.names().stream()
                .sorted(Comparator.comparingLong(name -> starts.getOrDefault(name, 0L)))
                .toList();
        Consumer<Entry> notices = dryRun::take;
        try (Batches entries = new Batches(all ? notices.andThen(repeated::take) : notices)) {
            LogReader reader = new LogReader(prefix, otherEncoding, counts, entries);
            for (String name : oldestFirst) {
                reader.read(name, LogFiles.open(name, progress), () -> true);
            }
            reader.finish();
        } catch (UncheckedIOException e) {
            throw new IOException("cannot read the end of the log: " + e.getMessage(), e);
        }
    }

    /** The sources of the notices. A log shows no other traffic, so the notices stand for all that the server sent. */
    public Report report() {
        long end = counts.timed() ? counts.lastTime : 0;
        Ranking<SiteRow> ranking = dryRun.ranking(new Moment(end, Instant.EPOCH.plusNanos(end)), counts.span());
        List<SiteRow> rows = ranking.rows().stream().map(this::withPlace).toList();
        return Report.ofLog(
                new Ranking<>(rows, ranking.unlistedBytes()), counts.span(), dryRun.onWire.bytes(), costPerGb);
    }

    /** The report in the shape of {@code /api/offenders}, with the bytes in the log. */
    public String json(double logCostPerGb) {
        Report report = report();
        Offenders offenders = Offenders.of(report);
        Map<List<String>, Long> inLog = new HashMap<>();
        report.sites().stream()
                .flatMap(site -> site.rows().stream())
                .forEach(row -> inLog.put(
                        List.of(row.site().id(), row.user(), row.database(), row.application()), dryRun.logBytes(row)));
        List<Map<String, Object>> rows = new ArrayList<>();
        for (OffenderRow row : offenders.offenders()) {
            Map<String, Object> members = Json.members(row);
            members.put(
                    "log_bytes",
                    inLog.getOrDefault(List.of(row.siteId(), row.user(), row.database(), row.application()), 0L));
            rows.add(members);
        }
        return Json.text(
                new InLog(
                        counts.format(),
                        logBytes(),
                        notices().bytes(),
                        counts.unreadBytes(),
                        counts.otherProgramsBytes(),
                        rows,
                        repeatedLines(logCostPerGb)),
                offenders);
    }

    /** The entries of every kind that came more than once, the largest first. */
    public List<RepeatedLines.Row> repeatedLines(double logCostPerGb) {
        return repeated.rows(logBytes(), counts.span(), logCostPerGb);
    }

    /** Why the figures cannot be trusted, and what to do about it. A log that was read well has none. */
    public List<String> faults() {
        return counts.faults();
    }

    /** Whether the figures are worth showing even with faults: they are too low at worst, and not another session's. */
    public boolean showable() {
        return faults().isEmpty() || (counts.entries > 0 && counts.doubtfulPrefix.isEmpty());
    }

    /** Sentences on what the log was taken for, and how much of it was not read. */
    public String reading() {
        if (counts.entries == 0) {
            return "The log is empty.";
        }
        return "Read %s as %s. %s.%s"
                .formatted(
                        Figures.bytes(logBytes()),
                        counts.format(),
                        counts.unreadBytes() == 0
                                ? "No line was left unread"
                                : "Could not read " + part(counts.unreadBytes()),
                        counts.otherProgramsBytes() == 0
                                ? ""
                                : " Other programs wrote " + part(counts.otherProgramsBytes()) + ".");
    }

    private String part(long bytes) {
        return String.format(Locale.ROOT, "%s (%.1f%%)", Figures.bytes(bytes), 100.0 * bytes / logBytes());
    }

    /** A sentence for each thing that can make the figures differ from the truth. */
    public List<String> warnings() {
        return Stream.concat(counts.warnings(otherEncoding).stream(), dryRun.missing.warnings(rules).stream())
                .toList();
    }

    /** Sentences on how many notices there were, and what they weigh. */
    public String overview() {
        String when = counts.timed()
                ? " in " + spoken(counts.span()) + " from "
                        + Instant.EPOCH.plusNanos(counts.firstTime).truncatedTo(ChronoUnit.SECONDS)
                : "";
        String all = String.format(
                Locale.ROOT,
                "The log has %s%s.%nThey are %.1f%% of the log: %s of %s. On the wire they were %s, by an estimate.%n",
                Figures.counted(notices().events(), "notice"),
                when,
                100.0 * notices().bytes() / logBytes(),
                Figures.bytes(notices().bytes()),
                Figures.bytes(logBytes()),
                Figures.bytes(dryRun.onWire.bytes()));
        Count remote = remoteNotices();
        return remote.events() == 0
                ? all
                : all
                        + "%s came from other servers, through dblink or postgres_fdw, and pad the log by %s.%n"
                                .formatted(Figures.counted(remote.events(), "notice"), Figures.bytes(remote.bytes()));
    }

    /** How to make the server log its notices, if the log has nothing below a warning, as at the default level. */
    public Optional<String> advice() {
        if (!dryRun.missing.onlyWarnings() || remoteNotices().events() > 0) {
            return Optional.empty();
        }
        String role = dryRun.someUser.isEmpty()
                ? "your_role"
                : '"' + Printable.of(dryRun.someUser).replace("\"", "\"\"") + '"';
        return Optional.of(
                """
                There are no notices in %s of log%s. By default PostgreSQL logs only warnings and worse.
                This logs the notices of one role, from its next session on:

                  ALTER ROLE %s SET log_min_messages = notice;

                Name the role that you suspect. A flood will then fill the log too, so RESET the setting when you have seen enough.
                """.formatted(Figures.bytes(logBytes()), notices().events() == 0 ? "" : ", apart from warnings", role));
    }

    /** The size of the log, unpacked. */
    public long logBytes() {
        return counts.bytes;
    }

    /** The notices, and the bytes that they take in the log. */
    public Count notices() {
        return dryRun.inLog;
    }

    /** The part of those that dblink and postgres_fdw brought from other servers. */
    public Count remoteNotices() {
        return dryRun.remoteInLog;
    }

    /** The bytes that one site's notices take in the log. */
    public long logBytes(SiteSum site) {
        return site.rows().stream().mapToLong(dryRun::logBytes).sum();
    }

    /** What each rule and mute would have cut, by its name. A rule that only trims cuts bytes and no notices. */
    public Map<String, Count> cuts() {
        return dryRun.cuts;
    }

    /** A remote notice has no function to be named by, and in a terse log no notice tells who raised it. */
    private SiteRow withPlace(SiteRow row) {
        Site site = row.site();
        if (!site.place().isEmpty()) {
            return row;
        } else if (LoggedSession.ofLink(row.user(), row.application())) {
            return row.with(site.named("(remote)", site.source()));
        }
        return dryRun.missing.noContext() ? row.with(site.named("", "unknown")) : row;
    }

    private static String spoken(Duration span) {
        long seconds = span.toSeconds();
        return seconds < 600
                ? seconds + " s"
                : seconds < 3 * 3600 ? seconds / 60 + " min" : Math.round(seconds / 3600.0) + " h";
    }

    private long firstTime(String name) throws IOException {
        ReadCounts start = new ReadCounts();
        LogReader scout = new LogReader(prefix, otherEncoding, start, entry -> {});
        scout.read(name, LogFiles.open(name, count -> {}), () -> !start.timed() && start.bytes < SEARCHED_BYTES);
        if (!start.timed()) {
            scout.finish();
        }
        return start.firstTime;
    }
}
