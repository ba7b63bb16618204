package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.server.config.SavedFile;
import dev.pghush.server.config.StartupSettings;
import dev.pghush.server.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a command has caused too many notices.
 *
 * <p>The proxy's tables have a row for each application of a site and forget the small ones, so a test suite with many names
 * could hide a flood there. The gate counts by site alone, in tables of its own. If even those fill up, it does not decide.
 */
public final class Gate {
    /** What makes the gate's proxy private and harmless, whatever a file or a variable says. */
    public static final Map<String, String> PRIVATE_PROXY = Map.of(
            "listen.address", "127.0.0.1:0",
            "admin.address", "127.0.0.1:0",
            "routes", "none",
            "mode", "observe",
            "attribution.enabled", "true",
            // A notice's CONTEXT comes behind its message, and a gate must name the function of a long one too.
            "limits.notice-inspect", "1MiB",
            "log.level", "warn");

    /** A private proxy has no peers, readers or tails, and so its gate can have their shares of the heap. */
    private static final long HEAP_BYTES = HeapShares.PEERS + HeapShares.REPLIES + HeapShares.TAILS;

    /**
     * The most that all notices together may weigh.
     *
     * @param written as the user gave it
     */
    public record Budget(String written, long bytes) {}

    private final @Nullable Budget budget;
    private final @Nullable Path baseline;
    private final Consumer<String> remarks;
    private final SiteTallies sites;

    /** Null if there is no baseline, or if it is to be written. */
    private final @Nullable Baseline accepted;

    /**
     * Prepares a gate. A baseline that cannot be read or written fails now, before a long test suite runs.
     *
     * @param update whether the baseline is written from this run, instead of being checked
     * @param remarks is told what is worth knowing and fails nothing
     */
    public Gate(
            @Nullable Budget budget,
            @Nullable Path baseline,
            boolean update,
            StartupSettings settings,
            Consumer<String> remarks)
            throws IOException {
        this.budget = budget;
        this.baseline = baseline;
        this.remarks = remarks;
        accepted = baseline == null || update ? null : Baseline.read(baseline);
        if (baseline != null && update) {
            SavedFile.check(baseline);
        }
        int threads = settings.threads() > 0
                ? settings.threads()
                : Memory.ofThisProcess().loops(Runtime.getRuntime().availableProcessors());
        sites = SiteTallies.bySiteAlone(settings.skipFunctions(), threads, HEAP_BYTES);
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
     * Checks the budget, and checks or writes the baseline. It returns a sentence for each reason to fail.
     *
     * @throws IOException if the run does not show enough for that, or the baseline cannot be written
     */
    public List<String> judge(Report seen) throws IOException {
        Ranking<SiteRow> ranking = ranking();
        List<SiteSum> all = SiteSum.of(ranking);
        List<FloodingSite> floods =
                all.stream().filter(SiteSum::floods).map(FloodingSite::of).toList();
        List<String> objections = new ArrayList<>();
        if (baseline != null && ranking.unlistedBytes() > 0) {
            throw new IOException(
                    "the notices came from more sites than the gate can count, so it may have missed a flood; "
                            + baseline
                            + " is neither checked nor written. Give it more memory, as with JAVA_OPTS=-Xmx4g");
        } else if (accepted != null) {
            objections.addAll(check(accepted, floods));
        } else if (baseline != null) {
            write(baseline, floods, seen);
        }
        if (budget != null && seen.noticeBytes() > budget.bytes) {
            objections.add("The notices are over the budget of %s, with %s.%s"
                    .formatted(
                            budget.written,
                            Figures.bytes(seen.noticeBytes()),
                            all.isEmpty()
                                    ? ""
                                    : " The largest site is "
                                            + FloodingSite.of(all.get(0)).place() + "."));
        }
        return objections;
    }

    private List<String> check(Baseline against, List<FloodingSite> floods) {
        List<String> objections = new ArrayList<>(against.objections(floods));
        if (!objections.isEmpty()) {
            objections.add("Remove the flood, or accept it with --update-baseline.");
        } else if (against.gone(floods) > 0) {
            remarks.accept("The baseline has " + Figures.counted(against.gone(floods), "flood")
                    + " that did not come. --update-baseline takes them out, so that they cannot return.");
        }
        return objections;
    }

    private void write(Path file, List<FloodingSite> floods, Report seen) throws IOException {
        if (seen.upstreamBytes() == 0 && Files.exists(file)) {
            throw new IOException(file + " is left as it is, since this run shows nothing");
        }
        SavedFile.save(file, new Baseline(floods).text().getBytes(UTF_8));
        remarks.accept("Wrote " + Figures.counted(floods.size(), "flood") + " to " + file + ".");
    }

    private Ranking<SiteRow> ranking() {
        return sites.ranking(Moment.now(), Duration.ZERO);
    }
}
