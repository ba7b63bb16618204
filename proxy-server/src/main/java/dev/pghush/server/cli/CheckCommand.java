package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.RuleSet;
import dev.pghush.server.config.ConfigException;
import dev.pghush.server.config.Settings;
import dev.pghush.server.log.Printable;
import dev.pghush.server.run.Secrets;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "check", description = "Validate a configuration file and run the tests in it.")
final class CheckCommand extends Subcommand {
    @Option(names = "--config", paramLabel = "FILE", required = true, description = "The file to check.")
    @Nullable
    Path config;

    @Override
    public Integer call() throws ConfigException {
        Settings settings = source(config).load();
        RuleSet rules = settings.rules();
        rules.unreachable()
                .forEach((rule, why) -> err().println("warning: rule \"" + rule + "\" can never match: " + why));
        rules.muteWarnings().forEach(warning -> err().println("warning: " + warning));
        rules.patternWarnings().forEach(warning -> err().println("warning: " + Printable.of(warning)));
        try {
            Secrets.load(settings);
        } catch (ConfigException e) {
            // A file is often checked on another machine than the one that has the secrets.
            err().println("warning: it would not start on this machine: " + e.getMessage());
        }
        List<String> failures = settings.tests().stream()
                .flatMap(test -> test.failure(rules).stream())
                .toList();
        failures.forEach(failure -> err().println(Printable.of(failure)));
        rules.rules().forEach(rule -> out().println(Printable.of("rule " + rule)));
        out().printf(
                        "%s: %s, %s, %d of %s passed%n",
                        failures.isEmpty() ? "OK" : "FAILED",
                        Figures.counted(rules.rules().size(), "rule"),
                        Figures.counted(rules.mutes().size(), "mute"),
                        settings.tests().size() - failures.size(),
                        Figures.counted(settings.tests().size(), "test"));
        return failures.isEmpty() ? 0 : 1;
    }
}
