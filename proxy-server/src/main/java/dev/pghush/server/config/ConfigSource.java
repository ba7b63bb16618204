package dev.pghush.server.config;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import dev.pghush.core.internal.memory.HeapShares;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where settings come from. A flag beats a variable, which beats the file, which beats the default.
 *
 * @param flags values by the path of their setting
 */
public record ConfigSource(@Nullable Path file, Map<String, String> environment, Map<String, String> flags) {
    private static final Set<String> LISTS = Set.of(
            "listen.proxy-protocol-from",
            "auth.passwordless-clients",
            "attribution.skip-functions",
            "rules",
            "mutes",
            "tests");

    /** The variable for a setting: {@code PGHUSH_UPSTREAM_ADDRESS} for {@code upstream.address}. */
    public static String variable(String path) {
        return "PGHUSH_" + path.toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_');
    }

    /** Reads the settings as they are now. */
    public Settings load() throws ConfigException {
        // No session needs the heap yet. The cost of a file is estimated high, so refuse only what cannot fit.
        return load(2 * Runtime.getRuntime().maxMemory());
    }

    /** Reads the settings in a running proxy, within the share of the heap that its sessions leave for that. */
    public Settings reload() throws ConfigException {
        return load(HeapShares.RELOAD);
    }

    /** Reads the settings that a file would give if it had this content. */
    static Settings ofText(String content, Path file, Map<String, String> environment) throws ConfigException {
        Problems problems = new Problems();
        // Variables may be named in the text, but what they override is not the file's.
        return new ConfigSource(file, Map.of(), Map.of())
                .read(ConfigFile.read(ConfigText.repaired(content, file), file, environment, problems), problems);
    }

    private Settings load(long heap) throws ConfigException {
        Problems problems = new Problems();
        return read(
                file == null
                        ? ConfigFactory.empty("the configuration").root()
                        : ConfigFile.read(ConfigText.read(file, heap), file, environment, problems),
                problems);
    }

    private Settings read(ConfigValue content, Problems problems) throws ConfigException {
        Block root = new Block(content, problems, this::override);
        Settings settings = new SettingsReader(file == null ? Path.of("") : file.resolveSibling("")).read(root);
        root.finish();
        problems.throwIfAny();
        return settings;
    }

    private @Nullable ConfigValue override(String path) {
        if (flags.containsKey(path)) {
            return ConfigValueFactory.fromAnyRef(flags.get(path), "--" + path.replace(".address", ""));
        }
        String name = variable(path);
        String text = environment.getOrDefault(name, "").strip();
        // Kubernetes makes variables such as PGHUSH_ADMIN_PORT for a Service, so only exact names of values count.
        if (text.isEmpty()
                || !(path.contains(".")
                        || path.equals("mode")
                        || path.equals("session-override")
                        || LISTS.contains(path))) {
            return null;
        } else if (!LISTS.contains(path)) {
            return ConfigValueFactory.fromAnyRef(text, name);
        }
        try {
            return text.startsWith("[")
                    ? ConfigFile.parse("value = " + text, name)
                            .resolve(ConfigResolveOptions.noSystem())
                            .getValue("value")
                    : ConfigValueFactory.fromIterable(List.of(text.split("\\s*,\\s*")), name);
        } catch (com.typesafe.config.ConfigException malformed) {
            // As a plain value it is refused by the setting's own parser, which says what is allowed.
            return ConfigValueFactory.fromAnyRef(text, name);
        }
    }
}
