package dev.pghush.server.config;

import static java.util.stream.Collectors.toSet;

import dev.pghush.core.internal.Defaults;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.Mode;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.RuleReader;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the routes: those of the list, or else the top level as the one route. */
final class RouteReader {
    private static final int MAX_ROUTES = 200;

    private final Path directory;
    private final Map<String, String> environment;

    /** Relative paths start at {@code directory}, and {@code environment} completes a URL. */
    RouteReader(Path directory, Map<String, String> environment) {
        this.environment = environment;
        this.directory = directory;
    }

    /** The entries of the list. Each inherits from the top level what it does not set. */
    static List<Block> entries(Block root) {
        List<Block> entries = root.blocks("routes", MAX_ROUTES);
        entries.forEach(entry -> entry.inherit(root));
        return entries;
    }

    List<RouteSettings> read(Block root, List<Block> entries, RuleSet rules, Address.Tcp admin) {
        // With a list, the top level is only a pattern, and may lack what each route adds.
        RouteSettings top =
                route(SessionIdentity.DEFAULT_ROUTE, entries.isEmpty() ? root : root.asPattern(), rules, root);
        if (entries.isEmpty()) {
            return List.of(top);
        }
        Map<String, Block> names = new HashMap<>();
        List<RouteSettings> routes = new ArrayList<>();
        for (Block entry : entries) {
            RouteSettings route = route(
                    RuleReader.name(entry, names, "shard1"),
                    entry,
                    ownRules(entry, rules),
                    entry.sets("rules") ? entry : root);
            Address listen = route.listen().address();
            routes.stream()
                    .filter(earlier -> overlap(earlier.listen().address(), listen))
                    .findFirst()
                    .ifPresent(earlier -> entry.problem(
                            "listen.address",
                            "is " + listen + ", where the route \"" + earlier.name()
                                    + "\" listens; give each route its own"));
            if (overlap(admin, listen)) {
                entry.problem("listen.address", "is " + listen + ", which is admin.address; give the route its own");
            }
            routes.add(route);
        }
        for (int i = 0; i < routes.size(); i++) {
            RouteSettings route = routes.get(i);
            Block entry = entries.get(i);
            routes.stream()
                    .filter(other -> !other.name().equals(route.name())
                            && loops(route.upstream().address(), other.listen().address()))
                    .findFirst()
                    .ifPresent(other -> entry.problem(
                            "upstream.address",
                            "is where the route \"" + other.name() + "\" listens; give the address of PostgreSQL"));
        }
        return routes;
    }

    /** {@code withRules} is the block whose list of rules the route uses. */
    private RouteSettings route(String name, Block block, RuleSet rules, Block withRules) {
        Block listening = block.block("listen");
        if (block.inherits() && listening.mentions("reuse-port")) {
            listening.reject("reuse-port", "is about the whole process; set it at the top level");
        }
        RouteSettings.Listen listen = listen(listening);
        return new RouteSettings(
                name,
                listen,
                upstream(block.block("upstream"), listen, listening),
                passwordless(block.block("auth")),
                rules,
                block.setBy("mode"),
                withRules.setBy("rules"));
    }

    private static RuleSet ownRules(Block route, RuleSet top) {
        return new RuleSet(
                route.sets("rules") ? RuleReader.rules(route) : top.rules(),
                route.sets("mutes") ? RuleReader.mutes(route) : top.mutes(),
                route.get("mode", text -> Words.parse(text, Mode.class), top.mode()),
                top.summary(),
                top.heartbeat(),
                top.sessionOverride());
    }

    /** Whether two listeners would get each other's connections. With listen.reuse-port the system would not refuse that. */
    private static boolean overlap(Address one, Address other) {
        if (!(one instanceof Address.Tcp first && other instanceof Address.Tcp second)) {
            return one.equals(other);
        }
        Set<String> hosts = Stream.of(first, second)
                .map(tcp -> tcp.host().replace("localhost", "127.0.0.1"))
                .collect(toSet());
        return first.port() != 0
                && first.port() == second.port()
                && (hosts.size() == 1 || hosts.contains("0.0.0.0") || hosts.contains("::"));
    }

    private RouteSettings.Listen listen(Block listen) {
        Block tls = listen.block("tls");
        KeyFiles files = keyFiles(tls);
        Path clientCa = file(tls, "client-ca");
        boolean required = tls.get("required", Words::truth, true);
        if (clientCa != null && (files == null || !required)) {
            tls.problem(
                    "client-ca",
                    "needs a certificate and a key, and required = true: a client without TLS shows no certificate");
        }
        return new RouteSettings.Listen(
                listen.get(
                        "address",
                        text -> Addresses.parse(text, Defaults.LISTEN_PORT),
                        new Address.Tcp("127.0.0.1", Defaults.LISTEN_PORT)),
                files,
                clientCa,
                required,
                listen.list("proxy-protocol-from", Cidr::parse));
    }

    private RouteSettings.Upstream upstream(Block upstream, RouteSettings.Listen listen, Block listening) {
        Server server = upstream.get(
                "address", this::server, new Server(new Address.Tcp("127.0.0.1", 5432), null, TlsDemand.NONE));
        Address address = server.address;
        if (address instanceof Address.Tcp tcp && tcp.port() == 0) {
            upstream.problem("address", "needs a port other than 0");
        } else if (loops(address, listen.address())) {
            upstream.problem(
                    "address", "is " + address + ", where the proxy itself listens; give the address of PostgreSQL");
        }
        Block tls = upstream.block("tls");
        Optional<TlsMode> chosen = tls.autoOr("mode", TlsMode.class);
        TlsMode mode = chosen.orElse(Defaults.upstreamTls(address.local(), listen.tls() != null));
        Optional<String> ca = tls.optional("ca", text -> text);
        boolean system = ca.filter("system"::equals).isPresent();
        if (system && mode != TlsMode.VERIFY_FULL && server.demand.mode() != TlsMode.VERIFY_FULL) {
            tls.problem("ca", "= system needs mode = verify-full, since anyone can get a certificate from a public CA");
        } else if (ca.isEmpty()
                && server.demand.ca() == null
                && !server.demand.systemRoots()
                && (mode == TlsMode.VERIFY_CA || mode == TlsMode.VERIFY_FULL)) {
            tls.problem("mode", "= " + Words.of(mode) + " needs ca: a PEM file, or \"system\" with verify-full");
        }
        RouteSettings.Upstream set = new RouteSettings.Upstream(
                address,
                null,
                upstream.get("connect-timeout", Units::positiveDuration, Defaults.CONNECT_TIMEOUT),
                // As in libpq, a Unix socket is never encrypted.
                address instanceof Address.Unix ? TlsMode.DISABLE : mode,
                chosen.isEmpty(),
                system ? null : file(tls, "ca"),
                keyFiles(tls),
                null,
                false);
        if (server.url == null) {
            return set;
        } else if (server.demand.requiresTls()
                && listen.tls() == null
                && listen.tlsRequired()
                && !listen.address().local()) {
            listening.problem(
                    "address",
                    "is " + listen.address()
                            + ", where clients would cross a network in clear, and the upstream's URL asks"
                            + " for TLS; give listen.tls a certificate, or accept that with listen.tls.required = false");
        }
        try {
            return set.to(server.url, server.demand, environment);
        } catch (IllegalArgumentException e) {
            upstream.problem("address", "cannot be used: " + e.getMessage());
            return set;
        }
    }

    private Server server(String text) {
        return Addresses.url(text, environment)
                .map(url -> Destination.of(url, environment).checked())
                .map(url -> new Server(url.address(), url, url.demand()))
                .orElseGet(() -> new Server(Addresses.parse(text, 5432), null, TlsDemand.NONE));
    }

    /** The value of upstream.address. It is shown as its address alone. */
    private record Server(Address address, @Nullable Destination url, TlsDemand demand) {
        @Override
        public String toString() {
            return address.toString();
        }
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
                "passwordless-clients",
                text -> Block.auto(text) ? Optional.<Cidr>empty() : Optional.of(Cidr.parse(text)));
        if (!auth.has("passwordless-clients") || entries.equals(List.of(Optional.empty()))) {
            auth.taken().put("auth.passwordless-clients", Block.AUTO);
            return null;
        } else if (entries.contains(Optional.empty())) {
            auth.problem("passwordless-clients", "is either auto or a list of CIDRs, not both");
        }
        return entries.stream().flatMap(Optional::stream).toList();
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
