package dev.pghush.server.cli;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Passwords;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.run.Pghush;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point, and how failures become sentences and exit statuses. */
@Command(
        name = "pghush",
        description = "A PostgreSQL proxy that shows where the bytes go, and cuts floods of notices.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            RunCommand.class,
            CheckCommand.class,
            ExplainCommand.class,
            TrafficCommand.class,
            TopCommand.class,
            TailCommand.class,
            SessionsCommand.class,
            SuggestCommand.class,
            DoctorCommand.class,
            AnalyzeCommand.class,
            ExecCommand.class
        })
public final class Main {
    private static final int FAILED = 1;
    private static final int INVALID_CONFIGURATION = 78;

    private Main() {}

    /** Runs a command and exits with its status. */
    public static void main(String[] args) {
        StandardStream out = new StandardStream(FileDescriptor.out);
        StandardStream err = new StandardStream(FileDescriptor.err);
        int status = execute(out.writer(), err.writer(), args);
        Optional<IOException> loss = out.loss().or(err::loss);
        loss.ifPresent(cause -> err.writer().println("pghush: cannot write the output: " + cause.getMessage()));
        Runtime.getRuntime().halt(status == 0 && loss.isPresent() ? FAILED : status);
    }

    /** Runs a command and returns its exit status. */
    public static int execute(PrintWriter out, PrintWriter err, String... args) {
        int status = new CommandLine(new Main())
                .setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(Main::wrongUsage)
                .setExecutionExceptionHandler((failure, command, parsed) -> report(failure, err))
                .execute(args);
        out.flush();
        err.flush();
        return status;
    }

    private static int wrongUsage(CommandLine.ParameterException mistake, String[] args) {
        CommandLine command = mistake.getCommandLine();
        if (args.length == 0) {
            command.usage(command.getErr());
        } else {
            command.getErr().println("pghush: " + Passwords.hidden(String.valueOf(mistake.getMessage())));
            CommandLine.UnmatchedArgumentException.printSuggestions(mistake, command.getErr());
            command.getErr().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        }
        return CommandLine.ExitCode.USAGE;
    }

    private static int report(Exception failure, PrintWriter err) throws Exception {
        if (failure instanceof ConfigException invalid) {
            invalid.problems().forEach(err::println);
            return INVALID_CONFIGURATION;
        } else if (failure instanceof IOException) {
            err.println("pghush: " + Printable.of(String.valueOf(failure.getMessage())));
            return FAILED;
        }
        throw failure;
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"pghush " + Pghush.version()};
        }
    }
}
