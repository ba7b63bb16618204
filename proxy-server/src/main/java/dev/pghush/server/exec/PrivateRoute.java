package dev.pghush.server.exec;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.ConnectionString;
import dev.pghush.server.config.Destination;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.TlsDemand;
import dev.pghush.server.run.ServerCheck;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The way from one command to its server, through a proxy of its own. Closing it deletes the files that it took. */
public final class PrivateRoute implements AutoCloseable {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(url|jdbc-url|host|port)}");

    private final Map<String, String> environment;
    private final Consumer<String> tell;
    private final Target target;
    private final ClientEnvironment clients;
    private final PrivateFolder folder;
    private final ConfigSource source;

    /** Null if the user has given the proxy a certificate. */
    private final @Nullable TrustFiles trust;

    /**
     * Finds the server, and makes sure that the proxy can reach it as safely as the command would have.
     *
     * @param upstream the option's value, if it was given
     * @param base the proxy's other settings
     * @throws IllegalArgumentException with a sentence, if no server is named in a way that can be honoured
     */
    public PrivateRoute(@Nullable String upstream, ConfigSource base, Consumer<String> tell)
            throws ConfigException, IOException {
        this.tell = tell;
        environment = base.environment();
        target = Target.find(upstream, environment);
        Map<String, String> flags = new HashMap<>(base.flags());
        flags.put("upstream.address", target.server().address().toString());
        RouteSettings route = new ConfigSource(base.file(), environment, flags)
                .load()
                .live()
                .routes()
                .get(0);
        clients = new ClientEnvironment(target, environment, route.listen().tls() != null);
        RouteSettings.Upstream leg = checked(leg(route.upstream()));
        folder = new PrivateFolder();
        RouteSettings.Listen listen = route.listen().tls() != null ? route.listen() : withThrowaway(route.listen());
        trust = route.listen().tls() != null
                ? null
                : new TrustFiles(folder, requireNonNull(listen.tls()).certificate(), environment);
        source = new ConfigSource(base.file(), environment, flags, read -> read.with(listen, leg));
    }

    /** The settings of the proxy. */
    public ConfigSource source() {
        return source;
    }

    /**
     * Changes a command and its environment so that it finds the proxy.
     *
     * @param expand whether {url}, {jdbc-url}, {host} and {port} in its words stand for the proxy
     */
    public void lead(Address.Tcp proxy, List<String> words, Map<String, String> variables, boolean expand)
            throws IOException {
        ClientEnvironment.Hop hop = new ClientEnvironment.Hop(proxy, trust, folder);
        clients.leadTo(hop, variables);
        clients.warnings().forEach(tell);
        if (words.stream().anyMatch(target::isMentionedIn)) {
            tell.accept(
                    "An argument of the command names the server, and so goes around the proxy. Use --expand, and write {url} there.");
        }
        PassFile passwords = new PassFile(proxy);
        if (expand) {
            Destination login = login();
            words.replaceAll(word -> PLACEHOLDER
                    .matcher(word)
                    .replaceAll(match -> Matcher.quoteReplacement(value(match.group(1), login, hop))));
            // Every user of the machine can read a command line. pgjdbc reads only the file, and PGPASSWORD beats it
            // for others.
            String password = login.options().get("password");
            if (password != null) {
                passwords.add(login.options().getOrDefault("user", ""), password);
                variables.replace("PGPASSWORD", password);
            }
        }
        for (Destination server : clients.led()) {
            try {
                passwords.addFor(server, environment);
            } catch (IllegalArgumentException severalPorts) {
                // Such a string leads here only beside a mere address, whose lines have been added.
            }
        }
        Optional<byte[]> file = passwords.content(environment, !target.bare());
        if (file.isPresent()) {
            variables.put("PGPASSFILE", folder.write("pgpass", file.get()).toString());
        }
    }

    @Override
    public void close() {
        folder.close();
    }

    private RouteSettings.Upstream leg(RouteSettings.Upstream set) {
        boolean asSet = target.bare()
                && clients.demand().equals(TlsDemand.NONE)
                && set.tls() == null
                && set.address() instanceof Address.Tcp;
        return asSet ? set : set.to(target.server(), clients.demand(), environment);
    }

    /** Some drivers check the certificate where libpq would not, and no variable shows it. So the proxy does if it can. */
    private RouteSettings.Upstream checked(RouteSettings.Upstream leg) throws IOException {
        if (leg.mode() == TlsMode.DISABLE || leg.anyEncryption()) {
            return leg;
        }
        ServerCheck.Result asked = ServerCheck.of(leg);
        RouteSettings.Upstream best = asked.passed() && leg.mode() == TlsMode.VERIFY_FULL
                ? leg
                : verified(leg).orElse(null);
        if (best == null) {
            asked.require(leg);
            best = leg;
            if (leg.ca() == null && (asked.passed() || leg.mode() == TlsMode.REQUIRE)) {
                tell.accept("The proxy does not check the certificate of " + leg.address()
                        + ", just as libpq at sslmode=" + Words.of(leg.mode())
                        + ", although your driver may. To have it checked, name the provider's CA in PGSSLROOTCERT.");
            }
        }
        if (best.replacesBinding()) {
            tell.accept(ServerCheck.bindingReplaced(best));
        }
        return best;
    }

    /** The leg at verify-full, if the server passes that with the CA that is set, or with those that clients trust anyway. */
    private Optional<RouteSettings.Upstream> verified(RouteSettings.Upstream leg) throws IOException {
        List<RouteSettings.Upstream> candidates = new ArrayList<>(List.of(leg.verifiedBy(leg.ca())));
        if (leg.ca() == null && !clients.demand().systemRoots()) {
            Stream.of("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
                    .flatMap(name -> Destination.variable(environment, name).stream())
                    .map(Path::of)
                    .filter(Files::isRegularFile)
                    .forEach(roots -> candidates.add(leg.verifiedBy(roots)));
        }
        for (RouteSettings.Upstream candidate : candidates) {
            if (!candidate.equals(leg) && ServerCheck.of(candidate).passed()) {
                return Optional.of(candidate);
            }
        }
        return Optional.empty();
    }

    private RouteSettings.Listen withThrowaway(RouteSettings.Listen listen) throws IOException {
        ThrowawayCertificate made = ThrowawayCertificate.make();
        KeyFiles files = new KeyFiles(
                folder.write("proxy.crt", made.certificatePem()), folder.write("proxy.key", made.keyPem()));
        return new RouteSettings.Listen(listen.address(), files, null, false, listen.loadBalancers());
    }

    /** Whose user, database and password the placeholders stand for. A mere address has none. */
    private Destination login() {
        if (!target.bare()) {
            return target.server();
        }
        try {
            return Destination.of(
                    ConnectionString.parse(environment.getOrDefault(Target.URL_VARIABLE, ""))
                            .orElse(ConnectionString.EMPTY),
                    environment);
        } catch (IllegalArgumentException toldAlready) {
            return Destination.of(ConnectionString.EMPTY, environment);
        }
    }

    private String value(String placeholder, Destination login, ClientEnvironment.Hop hop) {
        return switch (placeholder) {
            case "host" -> hop.proxy().host();
            case "port" -> String.valueOf(hop.proxy().port());
            default -> {
                ConnectionString.Dialect dialect =
                        placeholder.equals("url") ? ConnectionString.Dialect.URL : ConnectionString.Dialect.JDBC;
                yield clients.rewritten(login.string().asUrl(dialect, login.options()), login, hop)
                        .text();
            }
        };
    }
}
