package dev.pghush.server.cli;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.Settings;
import dev.pghush.server.run.Secrets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
        LiveSettings live = settings.live();
        Map<String, RuleSet> sets = live.ruleSets();
        sets.forEach((whose, rules) -> {
            rules.unreachable()
                    .forEach((rule, why) ->
                            err().println("warning: " + whose + "rule \"" + rule + "\" can never match: " + why));
            Stream.concat(rules.muteWarnings().stream(), rules.patternWarnings().stream())
                    .forEach(warning -> err().println("warning: " + whose + Printable.of(warning)));
        });
        live.routeWarnings().forEach(warning -> err().println("warning: " + Printable.of(warning)));
        try {
            Secrets.load(live);
        } catch (ConfigException e) {
            // A file is often checked on another machine than the one that has the secrets.
            err().println("warning: it would not start on this machine: " + e.getMessage());
        }
        List<String> failures = settings.tests().stream()
                .flatMap(test -> test.failure(live).stream())
                .toList();
        failures.forEach(failure -> err().println(Printable.of(failure)));
        if (live.routed()) {
            live.routes()
                    .forEach(route -> out().println(Printable.of(
                            "route " + route.name() + ": " + route.listen().address() + " to "
                                    + route.upstream().address() + ", "
                                    + Words.of(route.rules().mode()))));
        }
        sets.forEach(
                (whose, rules) -> rules.rules().forEach(rule -> out().println(Printable.of(whose + "rule " + rule))));
        out().printf(
                        "%s: %s%s, %s, %d of %s passed%n",
                        failures.isEmpty() ? "OK" : "FAILED",
                        live.routed() ? Figures.counted(live.routes().size(), "route") + ", " : "",
                        Figures.counted(
                                sets.values().stream()
                                        .flatMap(set -> set.rules().stream())
                                        .distinct()
                                        .count(),
                                "rule"),
                        Figures.counted(
                                sets.values().stream()
                                        .flatMap(set -> set.mutes().stream())
                                        .distinct()
                                        .count(),
                                "mute"),
                        settings.tests().size() - failures.size(),
                        Figures.counted(settings.tests().size(), "test"));
        return failures.isEmpty() ? 0 : 1;
    }
}
