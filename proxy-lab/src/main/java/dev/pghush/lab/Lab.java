package dev.pghush.lab;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.lab.bench.Bench;
import dev.pghush.lab.demo.Demo;
import dev.pghush.lab.os.Cleanup;
import dev.pghush.lab.soak.Soak;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Runs the demo, the benchmarks and the soak. */
@Command(
        name = "pghush",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        subcommands = {Demo.class, Bench.class, Soak.class})
public final class Lab {
    private Lab() {}

    /** Runs a command. Exiting cleans up whatever it started. */
    public static void main(String[] args) {
        System.exit(new CommandLine(new Lab())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!Cleanup.exiting()) {
                        System.err.println("pghush: " + requireNonNullElse(failure.getMessage(), failure));
                    }
                    return 1;
                })
                .execute(args));
    }
}
