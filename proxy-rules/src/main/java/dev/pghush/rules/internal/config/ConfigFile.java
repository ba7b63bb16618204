package dev.pghush.rules.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import dev.pghush.rules.syntax.Words;
import java.util.List;
import java.util.Map;

/** Parses a configuration file, as {@link Repair} leaves it, down to its {@code pghush} block. */
public final class ConfigFile {
    private ConfigFile() {}

    public static ConfigValue read(String text, String origin, Map<String, String> environment, Problems problems)
            throws ConfigException {
        try {
            Config config = parse(text, origin);
            if (config.root().isEmpty()) {
                throw new ConfigException(List.of(origin + ": the file is empty; it needs at least: pghush {}"));
            }
            Config inside = config;
            for (String key : config.root().keySet()) {
                if (!key.equals("pghush")) {
                    String hint = Words.choices(key, List.of("pghush"));
                    problems.add(
                            requireNonNull(config.root().get(key)),
                            key + " is outside the pghush { ... } block, where all settings go"
                                    + (hint.startsWith("did") ? "; did you mean \"pghush\"?" : ""));
                    inside = inside.root().withoutKey(key).toConfig();
                }
            }
            Config variables = ConfigValueFactory.fromMap(environment)
                    .toConfig()
                    .root()
                    .withoutKey("pghush")
                    .toConfig();
            ConfigObject resolved = inside.withFallback(variables)
                    .resolve(ConfigResolveOptions.noSystem())
                    .root();
            return requireNonNullElse(
                    resolved.get("pghush"), ConfigFactory.empty().root());
        } catch (com.typesafe.config.ConfigException e) {
            throw new ConfigException(List.of(explain(e)));
        } catch (StackOverflowError e) {
            throw new ConfigException(List.of(origin + ": keys or values nest too deeply"));
        }
    }

    public static Config parse(String text, String origin) {
        return ConfigFactory.parseString(text, ConfigParseOptions.defaults().setOriginDescription(origin));
    }

    private static String explain(com.typesafe.config.ConfigException e) {
        String message = requireNonNull(e.getMessage()).replaceFirst("^(.*?): (\\d+):", "$1:$2:");
        if (e instanceof com.typesafe.config.ConfigException.UnresolvedSubstitution) {
            return message + "; that environment variable is not set";
        }
        // The library's advice to use a .properties file does not hold here.
        return message.replaceFirst(", or you may be able to rename the file \\.properties.*", ")");
    }
}
