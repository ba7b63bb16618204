package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.server.config.SavedFile;
import dev.pghush.server.config.StartupSettings;
import dev.pghush.server.report.Breakdown;
import dev.pghush.server.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a command has caused too many notices, or too much traffic.
 *
 * <p>The proxy's tables have a row for each application of a site and forget the small ones, so a test suite with many names
 * could hide a flood there. The gate counts by site alone, in tables of its own. If even those fill up, it does not decide.
 */
public final class Gate {
    /** What makes the gate's proxy private and harmless, whatever a file or a variable says. */
    public static final Map<String, String> PRIVATE_PROXY = Map.of(
            "listen.address",
            "127.0.0.1:0",
            "admin.address",
            "127.0.0.1:0",
            // PrivateRoute finds the server, so the one in a file is not judged.
            "upstream.address",
            "127.0.0.1:5432",
            "routes",
            "none",
            "mode",
            "observe",
            "attribution.enabled",
            "true",
            "traffic.enabled",
            "true",
            // A notice's CONTEXT comes behind its message, and a gate must name the function of a long one too.
            "limits.notice-inspect",
            "1MiB",
            "log.level",
            "warn");

    /** A private proxy has no peers, readers or tails, and so its gate can have their shares of the heap. */
    private static final long HEAP_BYTES = HeapShares.PEERS + HeapShares.REPLIES + HeapShares.TAILS;

    /**
     * The most that some bytes may weigh.
     *
     * @param written as the user gave it
     */
    public record Budget(String written, long bytes) {}

    /**
     * What is to be checked.
     *
     * @param update whether the baseline is written from this run, instead of being checked
     * @param traffic whether the baseline is for statements too
     * @param allowEmpty whether a run without any statement may pass
     */
    public record Checks(
            @Nullable Budget notices,
            @Nullable Budget allBytes,
            @Nullable Path baseline,
            boolean update,
            boolean traffic,
            boolean allowEmpty) {
        boolean needAStatement() {
            return !allowEmpty && (notices != null || allBytes != null || baseline != null || traffic);
        }
    }

    private final Checks checks;
    private final Consumer<String> remarks;
    private final SiteTallies sites;

    /** Null if there is no baseline, or if it is to be written. */
    private final @Nullable Baseline accepted;

    /**
     * Prepares a gate. A baseline that cannot be read or written fails now, before a long test suite runs.
     *
     * @param remarks is told what is worth knowing and fails nothing
     */
    public Gate(Checks checks, StartupSettings settings, Consumer<String> remarks) throws IOException {
        this.checks = checks;
        this.remarks = remarks;
        Path baseline = checks.baseline;
        accepted = baseline == null || checks.update ? null : Baseline.read(baseline);
        if (baseline != null && checks.update) {
            SavedFile.check(baseline);
        }
        sites = SiteTallies.bySiteAlone(settings.skipFunctions(), settings.loops(), HEAP_BYTES);
    }

    /** What the proxy must show each notice to. */
    public Watcher watcher() {
        return sites.watcher(new Books());
    }

    /** A sentence on how many notices there were. {@code seen} is the proxy's report. */
    public String total(Report seen) {
        Ranking<SiteRow> ranking = ranking();
        long notices =
                ranking.rows().stream().mapToLong(row -> row.counts().notices()).sum();
        return "The command caused %s%s (%s)."
                .formatted(
                        ranking.unlistedBytes() > 0 ? "at least " : "",
                        Figures.counted(notices, "notice"),
                        Figures.bytes(seen.noticeBytes()));
    }

    /**
     * Checks the budgets, and checks or writes the baseline. It returns a sentence for each reason to fail.
     *
     * @throws IOException if the run does not show enough for that, or the baseline cannot be written
     */
    public List<String> judge(Breakdown seen) throws IOException {
        if (seen.rows().isEmpty() && seen.totals().unlistedBytes() == 0) {
            String nothing = (seen.totals().bytes() == 0
                            ? "No session reached the server through the proxy"
                            : "Sessions came through the proxy, but no statement did")
                    + ", so nothing was checked. Is the server up, and does the command use PGHOST and PGPORT, or DATABASE_URL?";
            if (checks.needAStatement()) {
                throw new IOException(nothing + " If it needs no database, give --allow-empty.");
            }
            remarks.accept(nothing);
            // An empty run is no reason to forget what was accepted.
            if (checks.baseline == null || Files.exists(checks.baseline)) {
                return overBudget(seen);
            }
        }
        List<String> objections =
                new ArrayList<>(checks.baseline == null ? List.of() : baseline(checks.baseline, seen));
        objections.addAll(overBudget(seen));
        return objections;
    }

    private List<String> baseline(Path file, Breakdown seen) throws IOException {
        Ranking<SiteRow> ranking = ranking();
        String cure = file + " is neither checked nor written. Give it more memory, as with JAVA_OPTS=-Xmx4g";
        if (ranking.unlistedBytes() > 0) {
            throw new IOException(
                    "the notices came from more sites than the gate can count, so it may have missed a flood; " + cure);
        } else if (checks.traffic && seen.totals().unlistedBytes() >= StatementCost.SMALL_BYTES) {
            throw new IOException("the gate could not tell the statements of "
                    + Figures.bytes(seen.totals().unlistedBytes()) + ", so it may have missed one; " + cure);
        }
        List<FloodingSite> floods = SiteSum.of(ranking).stream()
                .filter(SiteSum::floods)
                .map(FloodingSite::of)
                .toList();
        List<StatementCost> statements = checks.traffic ? StatementCost.of(seen.rows()) : List.of();
        if (accepted != null) {
            return check(accepted, floods, statements);
        }
        List<StatementCost> recorded =
                statements.stream().filter(StatementCost::matters).toList();
        SavedFile.save(
                file,
                new Baseline(floods, checks.traffic ? recorded : Baseline.statementsIn(file))
                        .text()
                        .getBytes(UTF_8));
        remarks.accept("Wrote " + Figures.counted(floods.size(), "flood")
                + (checks.traffic ? " and " + Figures.counted(recorded.size(), "statement") : "") + " to " + file
                + ".");
        return List.of();
    }

    private List<String> check(Baseline against, List<FloodingSite> floods, List<StatementCost> statements) {
        List<String> objections = new ArrayList<>(against.objections(floods));
        if (!objections.isEmpty()) {
            objections.add("Remove the flood, or accept it with --update-baseline.");
        } else if (against.gone(floods) > 0) {
            remarks.accept("The baseline has " + Figures.counted(against.gone(floods), "flood")
                    + " that did not come. --update-baseline takes them out, so that they cannot return.");
        }
        if (checks.traffic && against.statements == null) {
            remarks.accept(
                    "The baseline has no statements yet, so all count as new. --traffic --update-baseline adds them.");
        }
        if (objections.addAll(against.objectionsTo(statements))) {
            objections.add("Change the statement, or accept it with --traffic --update-baseline.");
        }
        return objections;
    }

    private List<String> overBudget(Breakdown seen) {
        return Stream.of(
                        over(
                                checks.notices,
                                "The notices are",
                                seen.notices().noticeBytes(),
                                () -> SiteSum.of(ranking()).stream()
                                        .map(site -> " The largest site is "
                                                + FloodingSite.of(site).place() + ".")),
                        over(
                                checks.allBytes,
                                "The traffic is",
                                seen.totals().bytes(),
                                () -> StatementCost.of(seen.rows()).stream()
                                        .map(statement -> " The largest statement: " + statement + ".")))
                .flatMap(Optional::stream)
                .toList();
    }

    private static Optional<String> over(
            @Nullable Budget budget, String subject, long bytes, Supplier<Stream<String>> largestFirst) {
        return budget == null || bytes <= budget.bytes
                ? Optional.empty()
                : Optional.of("%s over the budget of %s, with %s.%s"
                        .formatted(
                                subject,
                                budget.written,
                                Figures.bytes(bytes),
                                largestFirst.get().findFirst().orElse("")));
    }

    private Ranking<SiteRow> ranking() {
        return sites.ranking(Moment.now(), Duration.ZERO);
    }
}
