package dev.pghush.rules.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.pghush.rules.internal.text.Printable;
import java.util.List;

/** The configuration cannot be used. */
public final class ConfigException extends Exception {
    private static final long serialVersionUID = 1;

    /** Makes one whose message has a line for each problem. */
    public ConfigException(List<String> problems) {
        super(problems.stream().map(Printable::of).collect(joining("\n")));
    }

    /** A sentence for each problem. */
    public List<String> problems() {
        return requireNonNull(getMessage()).lines().toList();
    }
}
