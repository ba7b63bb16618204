package dev.pghush.server.cli;

import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Passwords;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Units;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.SavedFile;
import dev.pghush.server.config.Settings;
import dev.pghush.server.exec.Gate;
import dev.pghush.server.exec.PrivateRoute;
import dev.pghush.server.report.Breakdown;
import dev.pghush.server.report.Report;
import dev.pghush.server.run.Logging;
import dev.pghush.server.run.Pghush;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "exec",
        description = "Run a command through a private, observing proxy, and check its floods and its traffic.",
        sortOptions = false,
        modelTransformer = ExecCommand.OptionsComeFirst.class)
final class ExecCommand extends Subcommand {
    private static final int TABLE_ROWS = 10;
    private static final int TEXT_WIDTH = 110;

    // The statuses of a shell.
    private static final int CANNOT_RUN = 126;
    private static final int NOT_FOUND = 127;

    @Option(
            names = "--upstream",
            paramLabel = "ADDR",
            description = "The server, as an address or a URL (default: DATABASE_URL, or else PGHOST).")
    @Nullable
    String upstream;

    @Option(
            names = "--expand",
            description = "Put the proxy for {url}, {jdbc-url}, {host} and {port} in the arguments.")
    boolean expand;

    @Option(names = "--config", paramLabel = "FILE", description = "More settings for the proxy.")
    @Nullable
    Path config;

    @Option(names = "--traffic", description = "Show where the bytes went. With --baseline, check the statements too.")
    boolean traffic;

    @Option(
            names = "--traffic-budget",
            paramLabel = "SIZE",
            description = "Fail if all that the server sent is larger.")
    @Nullable
    String trafficBudget;

    @Option(names = "--budget", paramLabel = "SIZE", description = "Fail if the notices are larger, such as 1MB.")
    @Nullable
    String budget;

    @Option(names = "--baseline", paramLabel = "FILE", description = "Fail on a flood that is new or much grown.")
    @Nullable
    Path baseline;

    @Option(names = "--update-baseline", description = "Write the baseline from this run, if the command succeeds.")
    boolean update;

    @Option(names = "--allow-empty", description = "Pass although no statement came through the proxy.")
    boolean allowEmpty;

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "Write a report: a page for .html, a summary for .md, and else JSON.")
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
        Gate.Checks checks = new Gate.Checks(
                budget("--budget", budget),
                budget("--traffic-budget", trafficBudget),
                baseline,
                update,
                traffic,
                allowEmpty);
        ConfigSource source = new ConfigSource(config, System.getenv(), Gate.PRIVATE_PROXY);
        Settings settings = source.load();
        Gate gate = new Gate(checks, settings.startup(), this::tell);
        if (report != null) {
            SavedFile.check(report);
        }

        int status;
        Breakdown seen;
        try (PrivateRoute route = route(source);
                Pghush proxy = new Pghush(route.source(), Pghush.Purpose.GATE, gate.watcher())) {
            status = run(route, (Address.Tcp) proxy.address());
            seen = new Breakdown(proxy.fleet());
        } finally {
            Logging.flush();
        }

        return conclude(status, gate, seen);
    }

    private PrivateRoute route(ConfigSource source) throws ConfigException, IOException {
        try {
            return new PrivateRoute(upstream, source, this::tell);
        } catch (IllegalArgumentException e) {
            throw wrongUsage(e.getMessage());
        }
    }

    private int run(PrivateRoute route, Address.Tcp proxy) throws IOException, InterruptedException {
        ChildCommand child = new ChildCommand(command);
        route.lead(proxy, child.words(), child.environment(), expand);
        try {
            return child.run();
        } catch (IOException e) {
            String cause = String.valueOf(e.getMessage());
            tell("cannot run " + Passwords.hidden(command.get(0)) + ": "
                    + cause.replaceFirst("(?s).*[,)] ", "").strip());
            return cause.matches("(?s).*error[=:] ?2\\b.*") ? NOT_FOUND : CANNOT_RUN;
        }
    }

    /** Prints and saves what the run has shown, and returns the exit status. */
    private int conclude(int status, Gate gate, Breakdown seen) {
        if (seen.totals().bytes() > 0) {
            tell(gate.total(seen.notices()));
        }
        List<String> objections;
        try {
            objections = status == 0 ? gate.judge(seen) : List.of();
        } catch (IOException undecided) {
            objections = List.of(String.valueOf(undecided.getMessage()));
        }
        show(seen, !objections.isEmpty());
        objections.forEach(this::tell);
        try {
            if (report != null) {
                new RunReport(seen, traffic, status, objections).save(report);
            }
        } catch (IOException e) {
            tell(String.valueOf(e.getMessage()));
            return status != 0 ? status : 1;
        }
        return status != 0 ? status : objections.isEmpty() ? 0 : 1;
    }

    private void show(Breakdown seen, boolean objected) {
        Report notices = seen.notices();
        if (seen.totals().bytes() > 0 && (traffic || (objected && trafficBudget != null))) {
            err().printf("%n%s%n", TrafficDocument.ofRun(seen, TABLE_ROWS).text(TEXT_WIDTH));
        }
        boolean mostlyNotices =
                traffic && 2 * notices.noticeBytes() > seen.totals().bytes();
        if ((objected || mostlyNotices) && !notices.sites().isEmpty()) {
            err().printf("%n%s%s%n%n", TopTable.of(notices, TABLE_ROWS), TopTable.footnotes(notices));
        }
    }

    private Gate.@Nullable Budget budget(String option, @Nullable String size) {
        try {
            return size == null
                    ? null
                    : new Gate.Budget(size, size.strip().matches("0 *[a-zA-Z]*") ? 0 : Units.size(size));
        } catch (IllegalArgumentException e) {
            throw wrongUsage(option + ": " + e.getMessage());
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
