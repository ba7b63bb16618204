package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Units;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.SavedFile;
import dev.pghush.server.config.Settings;
import dev.pghush.server.exec.ClientEnvironment;
import dev.pghush.server.exec.Gate;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Report;
import dev.pghush.server.run.Logging;
import dev.pghush.server.run.Pghush;
import java.io.IOException;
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

    @Option(names = "--report", paramLabel = "FILE", description = "Write the sites of notices as JSON.")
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
        Gate.Budget most = budget == null ? null : budget(budget);
        Map<String, String> flags = new HashMap<>(Gate.PRIVATE_PROXY);
        flags.put("upstream.address", upstream);
        ConfigSource source = new ConfigSource(config, System.getenv(), flags);
        Settings settings = source.load();
        Gate gate = new Gate(most, baseline, update, settings.startup(), this::tell);
        if (report != null) {
            SavedFile.check(report);
        }

        int status;
        Report seen;
        try (Pghush proxy = new Pghush(source, gate.watcher())) {
            status = run(
                    (Address.Tcp) proxy.address(),
                    settings.live().routes().get(0).listen().tls() != null);
            seen = Report.of(proxy.fleet());
        } finally {
            Logging.flush();
        }

        if (seen.upstreamBytes() > 0) {
            tell(gate.total(seen));
        } else if (status == 0) {
            tell(
                    "No session reached the server through the proxy, so nothing was checked. Is the server up, and does the command use PGHOST and PGPORT, or DATABASE_URL?");
        }
        try {
            if (report != null) {
                SavedFile.save(report, (Json.text(Offenders.of(seen)) + "\n").getBytes(UTF_8));
            }
            return status != 0 ? status : judge(gate, seen);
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

    private int judge(Gate gate, Report seen) throws IOException {
        List<String> objections = gate.judge(seen);
        if (objections.isEmpty()) {
            return 0;
        }
        err().printf("%n%s%s%n%n", TopTable.of(seen, TABLE_ROWS), TopTable.footnotes(seen));
        objections.forEach(this::tell);
        return 1;
    }

    private Gate.Budget budget(String size) {
        try {
            return new Gate.Budget(size, size.strip().matches("0 *[a-zA-Z]*") ? 0 : Units.size(size));
        } catch (IllegalArgumentException e) {
            throw wrongUsage("--budget: " + e.getMessage());
        }
    }

    /** Standard output is the command's alone. */
    private void tell(String sentence) {
        err().println("pghush: " + Printable.of(sentence));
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
