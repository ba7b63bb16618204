package dev.pghush.server.config;

import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.Mode;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import dev.pghush.rules.text.Glob;
import dev.pghush.server.log.LogFormat;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The settings' names and defaults. */
final class SettingsReader {
    private static final String AUTO = "auto";
    private static final int MAX_THREADS = 256;

    private final Path directory;

    /** Relative paths start at {@code directory}. */
    SettingsReader(Path directory) {
        this.directory = directory;
    }

    Settings read(Block root) {
        Settings.Listen listen = listen(root.block("listen"));
        Settings.Upstream upstream = upstream(root.block("upstream"), listen);
        Block admin = root.block("admin");
        Block summary = root.block("summary");
        Block attribution = root.block("attribution");
        Block shutdown = root.block("shutdown");
        Block log = root.block("log");
        RuleSet rules = new RuleSet(
                RuleReader.rules(root),
                RuleReader.mutes(root),
                root.get("mode", text -> Words.parse(text, Mode.class), Mode.ENFORCE),
                summary.get("enabled", Words::truth, true),
                summary.get("heartbeat", Units::duration, Duration.ofSeconds(10)),
                root.get("session-override", Words::truth, true));
        return new Settings(
                listen,
                upstream,
                passwordless(root.block("auth")),
                new Settings.Admin(
                        admin.get(
                                "address",
                                text -> Addresses.tcp(text, Addresses.DEFAULT_ADMIN.port()),
                                Addresses.DEFAULT_ADMIN),
                        file(admin, "token-file")),
                rules,
                root.blocks("tests", RuleReader.MAX_ENTRIES).stream()
                        .map(RuleTest::read)
                        .toList(),
                attribution.get("enabled", Words::truth, true),
                attribution.list("skip-functions", Glob::new),
                root.block("cost").get("per-gb", SettingsReader::price, 0.02),
                limits(root.block("limits")),
                network(root.block("network")),
                new Settings.Shutdown(
                        shutdown.get("delay", Units::duration, Duration.ZERO),
                        shutdown.get("drain-timeout", Units::duration, Duration.ofSeconds(25))),
                log.get(
                        "level",
                        text -> Words.oneOf(text, List.of("debug", "info", "warn", "warning", "error"))
                                .replace("warning", "warn"),
                        "info"),
                log.get("format", text -> Words.parse(text, LogFormat.class), LogFormat.TEXT),
                root.taken());
    }

    private Settings.Listen listen(Block listen) {
        Block tls = listen.block("tls");
        KeyFiles files = keyFiles(tls);
        Path clientCa = file(tls, "client-ca");
        boolean required = tls.get("required", Words::truth, true);
        if (clientCa != null && (files == null || !required)) {
            tls.problem(
                    "client-ca",
                    "needs a certificate and a key, and required = true: a client without TLS shows no certificate");
        }
        return new Settings.Listen(
                listen.get("address", text -> Addresses.parse(text, 6432), new Address.Tcp("127.0.0.1", 6432)),
                files,
                clientCa,
                required,
                listen.list("proxy-protocol-from", Cidr::parse));
    }

    private Settings.Upstream upstream(Block upstream, Settings.Listen listen) {
        Address address =
                upstream.get("address", text -> Addresses.parse(text, 5432), new Address.Tcp("127.0.0.1", 5432));
        if (address instanceof Address.Tcp tcp && tcp.port() == 0) {
            upstream.problem("address", "needs a port other than 0");
        } else if (loops(address, listen.address())) {
            upstream.problem(
                    "address", "is " + address + ", where the proxy itself listens; give the address of PostgreSQL");
        }
        Block tls = upstream.block("tls");
        Optional<TlsMode> chosen = autoOr(tls, "mode", TlsMode.class);
        TlsMode mode = chosen.orElse(
                address.local() ? TlsMode.DISABLE : listen.tls() != null ? TlsMode.REQUIRE : TlsMode.PREFER);
        Optional<String> ca = tls.optional("ca", text -> text);
        boolean system = ca.filter("system"::equals).isPresent();
        if (system && mode != TlsMode.VERIFY_FULL) {
            tls.problem("ca", "= system needs mode = verify-full, since anyone can get a certificate from a public CA");
        } else if (ca.isEmpty() && (mode == TlsMode.VERIFY_CA || mode == TlsMode.VERIFY_FULL)) {
            tls.problem("mode", "= " + Words.of(mode) + " needs ca: a PEM file, or \"system\" with verify-full");
        }
        return new Settings.Upstream(
                address,
                upstream.get("connect-timeout", Units::positiveDuration, Duration.ofSeconds(5)),
                // As in libpq, a Unix socket is never encrypted.
                address instanceof Address.Unix ? TlsMode.DISABLE : mode,
                chosen.isEmpty(),
                system ? null : file(tls, "ca"),
                keyFiles(tls));
    }

    private static boolean loops(Address upstream, Address listen) {
        return (upstream instanceof Address.Tcp to && listen instanceof Address.Tcp own)
                ? to.port() == own.port()
                        && to.host()
                                .replace("localhost", "127.0.0.1")
                                .equals(Addresses.reachable(own).host().replace("localhost", "127.0.0.1"))
                : upstream.equals(listen);
    }

    private static @Nullable List<Cidr> passwordless(Block auth) {
        List<Optional<Cidr>> entries = auth.list(
                "passwordless-clients", text -> auto(text) ? Optional.<Cidr>empty() : Optional.of(Cidr.parse(text)));
        if (!auth.has("passwordless-clients") || entries.equals(List.of(Optional.empty()))) {
            auth.taken().put("auth.passwordless-clients", AUTO);
            return null;
        } else if (entries.contains(Optional.empty())) {
            auth.problem("passwordless-clients", "is either auto or a list of CIDRs, not both");
        }
        return entries.stream().flatMap(Optional::stream).toList();
    }

    private static Settings.Limits limits(Block limits) {
        return new Settings.Limits(
                limits.get("connections", text -> Units.count(text, 1, 1_000_000), 10_000),
                limits.get("memory", SettingsReader::memory, 0L),
                limits.get("handshake-timeout", Units::positiveDuration, Duration.ofSeconds(60)),
                limits.get("notice-inspect", text -> Units.size(text, 256, 16 << 20), 64 << 10),
                limits.get("label-sets", text -> Units.count(text, 0, 100_000), 200),
                limits.get("keys", text -> Units.count(text, 1, 10_000_000), 10_000));
    }

    private static Long memory(String text) {
        if (auto(text)) {
            return 0L;
        }
        long bytes = Units.size(text);
        if (bytes < Memory.MIN_BUFFERS) {
            throw new IllegalArgumentException("expected auto, or a size of 1MiB or more");
        }
        return bytes;
    }

    private static Settings.Network network(Block network) {
        return new Settings.Network(
                autoOr(network, "transport", Transport.class).orElse(null),
                network.get("threads", text -> auto(text) ? 0 : Units.count(text, 1, MAX_THREADS), 0));
    }

    private static <E extends Enum<E>> Optional<E> autoOr(Block block, String key, Class<E> type) {
        List<String> words = Stream.concat(
                        Stream.of(AUTO), EnumSet.allOf(type).stream().map(Words::of))
                .toList();
        String word = block.get(key, text -> Words.oneOf(text, words), AUTO);
        return auto(word) ? Optional.empty() : Optional.of(Words.parse(word, type));
    }

    private static boolean auto(String text) {
        return Words.normal(text).equals(AUTO);
    }

    private static Double price(String text) {
        if (!text.strip().matches("[0-9]{0,9}\\.?[0-9]{1,15}([eE](-[0-9]{1,2}|\\+?0?[0-9]))?")) {
            throw new IllegalArgumentException("expected a price without its currency, such as 0.02");
        }
        return Double.valueOf(text);
    }

    private @Nullable KeyFiles keyFiles(Block tls) {
        Path certificate = file(tls, "certificate");
        Path key = file(tls, "key");
        if ((certificate == null) != (key == null)) {
            tls.problem(
                    key == null ? "certificate" : "key",
                    "needs " + (key == null ? "key" : "certificate") + " beside it");
        }
        return certificate == null || key == null ? null : new KeyFiles(certificate, key);
    }

    private @Nullable Path file(Block block, String key) {
        return block.optional(key, directory::resolve).orElse(null);
    }
}
