package dev.pghush.server.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.config.ConfigFile;
import dev.pghush.rules.internal.config.Problems;
import dev.pghush.rules.internal.config.Repair;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Where settings come from. A flag beats a variable, which beats the file, which beats the default.
 *
 * @param flags values by the path of their setting; any value for {@code routes} leaves the routes out
 * @param amendment has the last word on each route
 */
public record ConfigSource(
        @Nullable Path file,
        Map<String, String> environment,
        Map<String, String> flags,
        UnaryOperator<RouteSettings> amendment) {
    private static final Set<String> LISTS = Set.of(
            "listen.proxy-protocol-from",
            "auth.passwordless-clients",
            "attribution.skip-functions",
            "admin.peers",
            "routes",
            "rules",
            "mutes",
            "tests");

    private static final int RULE_BYTES = 768;

    /** A source that amends nothing. */
    public ConfigSource(@Nullable Path file, Map<String, String> environment, Map<String, String> flags) {
        this(file, environment, flags, UnaryOperator.identity());
    }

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
                .read(
                        ConfigFile.read(Repair.of(content, file.toString()), file.toString(), environment, problems),
                        problems);
    }

    private Settings load(long heap) throws ConfigException {
        Problems problems = new Problems();
        Settings settings = read(
                file == null
                        ? ConfigFactory.empty("the configuration").root()
                        : ConfigFile.read(ConfigText.read(file, heap), file.toString(), environment, problems),
                problems);
        // Each route has its own state for each rule, an inherited one too.
        long rules = settings.live().routes().stream()
                .mapToLong(route -> route.rules().rules().size())
                .sum();
        if (settings.live().routed() && rules * RULE_BYTES > HeapShares.RELOAD) {
            throw new ConfigException(List.of("the routes have " + rules
                    + " rules together, inherited ones included, and this process has memory for "
                    + HeapShares.RELOAD / RULE_BYTES
                    + "; give it more memory, or give each route only the rules that it needs"));
        }
        return settings;
    }

    private Settings read(ConfigValue content, Problems problems) throws ConfigException {
        Block root = new Block(content, problems, this::override);
        Settings settings = new SettingsReader(file == null ? Path.of("") : file.resolveSibling(""), environment)
                .read(root, amendment);
        for (String path : List.of("listen.address", "upstream.address")) {
            if (settings.live().routed() && flags.containsKey(path)) {
                problems.add(
                        requireNonNull(override(path)),
                        "this flag is for one route, and the file lists routes; set " + path + " there");
            }
        }
        root.finish();
        problems.throwIfAny();
        return settings;
    }

    private @Nullable ConfigValue override(String path) {
        if (flags.containsKey(path)) {
            String flag = path.equals("mode") ? "--observe" : "--" + path.replace(".address", "");
            // A command that serves one upstream asks for no routes.
            return ConfigValueFactory.fromAnyRef(path.equals("routes") ? List.of() : flags.get(path), flag);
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
