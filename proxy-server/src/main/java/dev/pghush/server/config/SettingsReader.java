package dev.pghush.server.config;

import dev.pghush.core.internal.Defaults;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.RuleReader;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.Glob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The settings' names and defaults. {@link RouteReader} has those of a route. */
final class SettingsReader {
    private static final int MAX_THREADS = 256;

    private final Path directory;
    private final Map<String, String> environment;

    /** Relative paths start at {@code directory}, and {@code environment} completes a URL. */
    SettingsReader(Path directory, Map<String, String> environment) {
        this.environment = environment;
        this.directory = directory;
    }

    Settings read(Block root, UnaryOperator<RouteSettings> amendment) {
        StartupSettings startup = startup(root);
        LiveSettings live = live(root, startup, amendment);
        List<RuleTest> tests = root.blocks("tests", RuleReader.MAX_ENTRIES).stream()
                .map(test -> RuleTest.read(test, live))
                .toList();
        return new Settings(startup, live, tests, root.taken());
    }

    private static StartupSettings startup(Block root) {
        Block attribution = root.block("attribution");
        Block limits = root.block("limits");
        Block network = root.block("network");
        return new StartupSettings(
                root.block("admin").get("address", SettingsReader::adminAddress, Addresses.DEFAULT_ADMIN),
                root.block("listen").get("reuse-port", Words::truth, false),
                attribution.get("enabled", Words::truth, true),
                attribution.list("skip-functions", Glob::new),
                root.block("traffic").get("enabled", Words::truth, true),
                limits.get("memory", SettingsReader::memory, 0L),
                limits.get("notice-inspect", text -> Units.size(text, 256, 16 << 20), Defaults.NOTICE_INSPECT),
                limits.get("label-sets", text -> Units.count(text, 0, 100_000), Defaults.LABEL_SETS),
                limits.get("keys", text -> Units.count(text, 1, 10_000_000), Defaults.KEYS),
                network.autoOr("transport", Transport.class).orElse(null),
                network.get("threads", text -> Block.auto(text) ? 0 : Units.count(text, 1, MAX_THREADS), 0));
    }

    private LiveSettings live(Block root, StartupSettings startup, UnaryOperator<RouteSettings> amendment) {
        Block admin = root.block("admin");

        Block limits = root.block("limits");
        Block shutdown = root.block("shutdown");
        Block log = root.block("log");
        RuleSet rules = RuleReader.ruleSet(root);
        List<Block> routes = RouteReader.entries(root);
        return new LiveSettings(
                new RouteReader(directory, environment)
                        .read(root, routes, rules, startup.admin()).stream()
                                .map(amendment)
                                .toList(),
                !routes.isEmpty(),
                rules,
                admin.optional("token-file", directory::resolve).orElse(null),
                admin.get("trust-loopback", Words::truth, false),
                admin.list("peers", SettingsReader::adminAddress),
                root.block("cost").get("per-gb", SettingsReader::price, 0.02),
                limits.get("connections", text -> Units.count(text, 1, 1_000_000), Defaults.CONNECTIONS),
                limits.get("handshake-timeout", Units::positiveDuration, Defaults.HANDSHAKE_TIMEOUT),
                new LiveSettings.Shutdown(
                        shutdown.get("delay", Units::duration, Duration.ZERO),
                        shutdown.get("drain-timeout", Units::duration, Duration.ofSeconds(25)),
                        shutdown.get(
                                "wait-for",
                                text -> Words.parse(text, LiveSettings.WaitFor.class),
                                LiveSettings.WaitFor.TRANSACTIONS)),
                log.get(
                        "level",
                        text -> Words.oneOf(text, List.of("debug", "info", "warn", "warning", "error"))
                                .replace("warning", "warn"),
                        "info"),
                log.get("format", text -> Words.parse(text, LogFormat.class), LogFormat.TEXT));
    }

    private static Address.Tcp adminAddress(String text) {
        return Addresses.tcp(text, Addresses.DEFAULT_ADMIN.port());
    }

    private static Long memory(String text) {
        if (Block.auto(text)) {
            return 0L;
        }
        long bytes = Units.size(text);
        if (bytes < Memory.MIN_BUFFERS) {
            throw new IllegalArgumentException("expected auto, or a size of 1MiB or more");
        }
        return bytes;
    }

    private static Double price(String text) {
        if (!text.strip().matches("[0-9]{0,9}\\.?[0-9]{1,15}([eE](-[0-9]{1,2}|\\+?0?[0-9]))?")) {
            throw new IllegalArgumentException("expected a price without its currency, such as 0.02");
        }
        return Double.valueOf(text);
    }
}
