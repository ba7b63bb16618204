package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Units;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.exec.Baseline;
import dev.pghush.server.exec.ClientEnvironment;
import dev.pghush.server.exec.FloodingSite;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.run.Logging;
import dev.pghush.server.run.Pghush;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "exec",
        description = "Run a command through a private, observing proxy, and fail on a flood.",
        sortOptions = false,
        modelTransformer = ExecCommand.OptionsComeFirst.class)
final class ExecCommand extends Subcommand {
    private static final int TABLE_ROWS = 10;

    // The statuses of a shell.
    private static final int CANNOT_RUN = 126;
    private static final int NOT_FOUND = 127;

    /** What makes the proxy private and harmless, whatever a file or a variable says. */
    private static final Map<String, String> PRIVATE = Map.of(
            "listen.address",
            "127.0.0.1:0",
            "admin.address",
            "127.0.0.1:0",
            "routes",
            "none",
            "mode",
            "observe",
            "attribution.enabled",
            "true",
            // A notice's CONTEXT comes behind its message, and a gate must name the function of a long one too.
            "limits.notice-inspect",
            "1MiB",
            "log.level",
            "warn");

    @Option(names = "--upstream", paramLabel = "ADDR", required = true, description = "The PostgreSQL server.")
    String upstream = "";

    @Option(names = "--config", paramLabel = "FILE", description = "More settings for the proxy.")
    @Nullable
    Path config;

    @Option(names = "--budget", paramLabel = "SIZE", description = "Fail if the notices are larger, such as 1MB.")
    @Nullable
    String budget;

    @Option(names = "--baseline", paramLabel = "FILE", description = "Fail on a flood that is new or much grown.")
    @Nullable
    Path baseline;

    @Option(names = "--update-baseline", description = "Write the baseline from this run, if the command succeeds.")
    boolean update;

    @Option(names = "--report", paramLabel = "FILE", description = "Write the sources of notices as JSON.")
    @Nullable
    Path report;

    @Parameters(paramLabel = "COMMAND", arity = "1..*", description = "The command and its arguments, behind --.")
    List<String> command = new ArrayList<>();

    @Override
    public Integer call() throws IOException, ConfigException, InterruptedException {
        // All that can be wrong is found before a long test suite runs.
        if (update && baseline == null) {
            throw wrongUsage("--update-baseline needs --baseline, the file to write");
        }
        long budgetBytes = budgetBytes();
        Baseline accepted = baseline == null || update ? null : Baseline.read(baseline);
        checkWritable(report);
        checkWritable(update ? baseline : null);

        Map<String, String> flags = new HashMap<>(PRIVATE);
        flags.put("upstream.address", upstream);
        ConfigSource source = new ConfigSource(config, System.getenv(), flags);
        boolean tls = source.load().live().routes().get(0).listen().tls() != null;
        int status;
        Offenders seen;
        try (Pghush proxy = new Pghush(source)) {
            status = run((Address.Tcp) proxy.address(), tls);
            seen = proxy.offenders();
        } finally {
            Logging.flush();
        }

        if (seen.upstreamBytes() > 0) {
            long notices =
                    seen.offenders().stream().mapToLong(OffenderRow::notices).sum();
            tell("The command caused " + Figures.counted(notices, "notice") + " (" + Figures.bytes(seen.noticeBytes())
                    + ").");
        } else if (status == 0) {
            tell(
                    "No session reached the server through the proxy, so nothing was checked. Is the server up, and does the command use PGHOST and PGPORT, or DATABASE_URL?");
        }
        try {
            if (report != null) {
                write(report, Json.text(seen) + "\n");
            }
            return status != 0 ? status : judge(seen, budgetBytes, accepted);
        } catch (IOException e) {
            tell(String.valueOf(e.getMessage()));
            return status != 0 ? status : 1;
        }
    }

    private int run(Address.Tcp proxy, boolean tls) throws InterruptedException {
        ChildCommand child = new ChildCommand(command);
        ClientEnvironment.leadTo(proxy, tls, child.environment()).forEach(this::tell);
        try {
            return child.run();
        } catch (IOException e) {
            String cause = String.valueOf(e.getMessage());
            tell("cannot run " + command.get(0) + ": "
                    + cause.replaceFirst("(?s).*[,)] ", "").strip());
            return cause.matches("(?s).*error[=:] ?2\\b.*") ? NOT_FOUND : CANNOT_RUN;
        }
    }

    private int judge(Offenders seen, long budgetBytes, @Nullable Baseline accepted) throws IOException {
        List<FloodingSite> floods = SiteRows.of(seen).stream()
                .filter(site -> site.largest().flood())
                .map(site ->
                        FloodingSite.of(site.largest(), site.sum(OffenderRow::notices), site.sum(OffenderRow::bytes)))
                .toList();
        List<String> objections = new ArrayList<>();
        if (accepted != null) {
            objections.addAll(accepted.objections(floods));
            if (!objections.isEmpty()) {
                objections.add("Remove the flood, or accept it with --update-baseline.");
            } else if (accepted.gone(floods) > 0) {
                tell("The baseline has " + Figures.counted(accepted.gone(floods), "flood")
                        + " that did not come. --update-baseline takes them out, so that they cannot return.");
            }
        } else if (baseline != null && seen.upstreamBytes() == 0 && Files.exists(baseline)) {
            throw new IOException(baseline + " is left as it is, since this run shows nothing");
        } else if (baseline != null) {
            write(baseline, new Baseline(floods).text());
            tell("Wrote " + Figures.counted(floods.size(), "flood") + " to " + baseline + ".");
        }
        if (seen.noticeBytes() > budgetBytes) {
            objections.add("The notices are over the budget of %s, with %s.%s"
                    .formatted(
                            budget,
                            Figures.bytes(seen.noticeBytes()),
                            SiteRows.of(seen).stream()
                                    .findFirst()
                                    .map(site -> " The largest source is " + site.place() + ".")
                                    .orElse("")));
        }
        if (objections.isEmpty()) {
            return 0;
        }
        err().printf("%n%s%s%n%n", OldTopTable.of(seen, TABLE_ROWS), OldTopTable.projection(seen));
        objections.forEach(this::tell);
        return 1;
    }

    private long budgetBytes() {
        try {
            return budget == null ? Long.MAX_VALUE : budget.strip().matches("0 *[a-zA-Z]*") ? 0 : Units.size(budget);
        } catch (IllegalArgumentException e) {
            throw wrongUsage("--budget: " + e.getMessage());
        }
    }

    /** Standard output is the command's alone. */
    private void tell(String sentence) {
        err().println("pghush: " + Printable.of(sentence));
    }

    private static void checkWritable(@Nullable Path file) throws IOException {
        if (file == null) {
            return;
        }
        Path folder = file.toAbsolutePath().resolveSibling("");
        if (!Files.isDirectory(folder)) {
            throw new IOException("cannot write " + file + ": there is no folder " + folder);
        } else if (Files.isDirectory(file) || !Files.isWritable(Files.exists(file) ? file : folder)) {
            throw new IOException("cannot write " + file + ": it is a folder, or read-only");
        }
    }

    private static void write(Path file, String text) throws IOException {
        try {
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new IOException("cannot write " + file + " (" + e + ")", e);
        }
    }

    /** The command's own options are not pghush's, even if the {@code --} was left out. */
    static final class OptionsComeFirst implements CommandLine.IModelTransformer {
        @Override
        public CommandLine.Model.CommandSpec transform(CommandLine.Model.CommandSpec spec) {
            spec.parser().stopAtPositional(true);
            return spec;
        }
    }
}
