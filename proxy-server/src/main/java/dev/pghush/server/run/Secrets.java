package dev.pghush.server.run;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The TLS material of all routes and the admin token, as loaded from their files at one moment. */
public final class Secrets {
    /** Something to load. Routes that ask for equal things share what was loaded. */
    private sealed interface Wanted {
        Stream<Path> files();

        @Nullable
        Object load() throws IOException;
    }

    private record Listener(
            @Nullable KeyFiles keys, @Nullable Path clientCa, boolean required) implements Wanted {
        Listener(RouteSettings route) {
            this(route.listen().tls(), route.listen().clientCa(), route.listen().tlsRequired());
        }

        @Override
        public Stream<Path> files() {
            return Secrets.files(keys, clientCa);
        }

        @Override
        public @Nullable ListenerTls load() throws IOException {
            return keys == null ? null : ListenerTls.load(keys, clientCa, required);
        }
    }

    /** It has the address too, since what is loaded learns its server's kind of key. */
    private record Upstream(
            Address address,
            TlsMode mode,
            @Nullable Path ca,
            @Nullable KeyFiles keys) implements Wanted {
        Upstream(RouteSettings route) {
            this(
                    route.upstream().address(),
                    route.upstream().mode(),
                    route.upstream().ca(),
                    route.upstream().tls());
        }

        @Override
        public Stream<Path> files() {
            return Secrets.files(keys, ca);
        }

        @Override
        public @Nullable UpstreamTls load() throws IOException {
            return UpstreamTls.load(mode, ca, keys);
        }
    }

    private record Token(@Nullable Path file) implements Wanted {
        @Override
        public Stream<Path> files() {
            return Stream.ofNullable(file);
        }

        @Override
        public @Nullable String load() throws IOException {
            return file == null ? null : readToken(file);
        }
    }

    private record Loaded(@Nullable Object value, long checksum) {}

    private final Map<Wanted, Loaded> loaded = new HashMap<>();
    private final List<String> problems = new ArrayList<>();
    private final Token token;

    private Secrets(LiveSettings settings, Map<Wanted, Loaded> before) throws ConfigException {
        token = new Token(settings.tokenFile());
        for (Map.Entry<Wanted, String> each : wanted(settings).entrySet()) {
            Wanted wanted = each.getKey();
            Loaded old = before.get(wanted);
            long checksum = FileWatch.checksum(wanted.files().toList());
            try {
                loaded.put(wanted, old != null && old.checksum == checksum ? old : new Loaded(wanted.load(), checksum));
            } catch (IOException e) {
                problems.add(each.getValue() + ": " + e.getMessage());
                if (old == null) {
                    throw new ConfigException(problems);
                }
                loaded.put(wanted, old);
            }
        }
    }

    /** Loads the files that the settings name. */
    public static Secrets load(LiveSettings settings) throws ConfigException {
        return new Secrets(settings, Map.of());
    }

    /** Reads a token, without the white space around it. */
    public static String readToken(Path file) throws IOException {
        String token;
        try {
            token = Files.readString(file).strip();
        } catch (IOException e) {
            throw new IOException(
                    file + (Files.exists(file) ? " cannot be read as text by this user" : " does not exist"), e);
        }
        if (!token.matches("[!-~]+")) {
            throw new IOException(
                    file + " must hold one token of printable ASCII; make one with: openssl rand -hex 32");
        }
        return token;
    }

    /** A route's TLS towards clients, or null if it has none. */
    public @Nullable ListenerTls listener(RouteSettings route) {
        return (ListenerTls) value(new Listener(route));
    }

    /** A route's TLS towards its upstream, or null if it has none. */
    public @Nullable UpstreamTls upstream(RouteSettings route) {
        return (UpstreamTls) value(new Upstream(route));
    }

    @Nullable
    String token() {
        return (String) value(token);
    }

    /**
     * Loads what has changed. If a renewed file does not load, its old content stays in use and {@link #problems} says so.
     *
     * @throws ConfigException if something new does not load
     */
    Secrets reload(LiveSettings settings) throws ConfigException {
        return new Secrets(settings, loaded);
    }

    /** A sentence for each renewed file that did not load. */
    List<String> problems() {
        return problems;
    }

    static Stream<Path> files(LiveSettings settings) {
        return wanted(settings).keySet().stream().flatMap(Wanted::files);
    }

    private @Nullable Object value(Wanted wanted) {
        return requireNonNull(loaded.get(wanted)).value;
    }

    /** Each with the name of the first setting that asks for it. */
    private static Map<Wanted, String> wanted(LiveSettings settings) {
        Map<Wanted, String> all = new LinkedHashMap<>();
        for (RouteSettings route : settings.routes()) {
            String whose = settings.routed() ? "route " + route.name() + ": " : "";
            all.putIfAbsent(new Listener(route), whose + "listen.tls");
            all.putIfAbsent(new Upstream(route), whose + "upstream.tls");
        }
        all.put(new Token(settings.tokenFile()), "admin.token-file");
        return all;
    }

    private static Stream<Path> files(@Nullable KeyFiles keys, @Nullable Path ca) {
        return Stream.concat(
                keys == null ? Stream.empty() : Stream.of(keys.certificate(), keys.key()), Stream.ofNullable(ca));
    }
}
