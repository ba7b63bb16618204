package dev.pghush.server.cli;

import static java.util.Objects.requireNonNull;

import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** What every command has: its output, and a way to refuse its arguments. */
abstract class Subcommand implements Callable<Integer> {
    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    PrintWriter out() {
        return requireNonNull(spec).commandLine().getOut();
    }

    PrintWriter err() {
        return requireNonNull(spec).commandLine().getErr();
    }

    CommandLine.ParameterException wrongUsage(@Nullable String message) {
        return new CommandLine.ParameterException(requireNonNull(spec).commandLine(), message);
    }

    /** The options that were given, by their names without the dashes. */
    Map<String, String> givenOptions() {
        return requireNonNull(spec).commandLine().getParseResult().matchedOptionsSet().stream()
                .collect(Collectors.toMap(
                        option -> option.longestName().substring(2),
                        option -> String.valueOf(option.<Object>getValue())));
    }

    /** The route that --route names. Without that option it is the only one, or none if there are several. */
    Optional<RouteSettings> route(LiveSettings settings, @Nullable String name) {
        if (name == null) {
            return settings.routes().size() == 1 ? Optional.of(settings.routes().get(0)) : Optional.empty();
        }
        return Optional.of(settings.route(name)
                .orElseThrow(() -> wrongUsage("there is no route \"" + name + "\"; "
                        + Words.choices(
                                name,
                                settings.routes().stream()
                                        .map(RouteSettings::name)
                                        .toList()))));
    }

    /** The settings from a file, the environment, and those of --listen, --upstream, --admin and --observe that were given. */
    ConfigSource source(@Nullable Path file) {
        Map<String, String> flags = new HashMap<>();
        givenOptions().forEach((option, value) -> {
            switch (option) {
                case "listen", "upstream", "admin" -> flags.put(option + ".address", value);
                case "observe" -> flags.put("mode", value.equals("true") ? "observe" : "enforce");
                default -> {}
            }
        });
        return new ConfigSource(file, System.getenv(), flags);
    }
}
