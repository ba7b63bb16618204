package dev.pghush.server.cli;

import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Passwords;
import dev.pghush.rules.internal.text.Printable;
import java.io.FileDescriptor;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The entry point, and how failures become sentences and exit statuses. */
@Command(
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
public final class Main extends RootCommand {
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
        int status = commandLine(args)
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

    /** Reading the options of every command takes a tenth of a start, so a command that is named is the only one read. */
    private static CommandLine commandLine(String[] args) {
        for (Class<?> command : Main.class.getAnnotation(Command.class).subcommands()) {
            if (args.length > 0 && command.getAnnotation(Command.class).name().equals(args[0])) {
                return new CommandLine(new RootCommand()).addSubcommand(command);
            }
        }
        return new CommandLine(new Main());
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
}
