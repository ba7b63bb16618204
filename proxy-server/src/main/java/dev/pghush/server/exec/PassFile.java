package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.transport.Address;
import dev.pghush.server.config.Destination;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A copy of .pgpass in which the server's passwords stand under the proxy's address too. */
final class PassFile {
    private static final Pattern LINE = Pattern.compile("(?<host>(?:[^:\\\\]|\\\\.)*+):(?<port>[^:]*+):(?<rest>.*)");

    private final Address.Tcp proxy;
    private final Set<String> lines = new LinkedHashSet<>();

    PassFile(Address.Tcp proxy) {
        this.proxy = proxy;
    }

    /** Adds a password that the command's arguments must not show. */
    void add(String user, String password) {
        if (password.lines().count() == 1) {
            lines.add(bytewise(proxy + ":*:" + (user.isEmpty() ? "*" : escaped(user)) + ":" + escaped(password)));
        }
    }

    /** Adds the lines that a client of this destination would have found. */
    void addFor(Destination server, Map<String, String> environment) throws IOException {
        // libpq looks up its usual socket as localhost.
        List<String> hosts = List.of("*", bytewise(server.host()), server.host().startsWith("/") ? "localhost" : "*");
        List<String> ports = List.of("*", String.valueOf(server.port()));
        for (String line : read(Optional.ofNullable(server.options().get("passfile"))
                .map(Path::of)
                .or(() -> usual(environment)))) {
            Matcher fields = LINE.matcher(line);
            if (fields.matches()
                    && hosts.contains(fields.group("host").replaceAll("\\\\(.)", "$1"))
                    && ports.contains(fields.group("port"))) {
                lines.add(proxy + ":" + fields.group("rest"));
            }
        }
    }

    /**
     * The file, or empty if the command needs none.
     *
     * @param strict whether to keep the passwords of other servers on loopback from going to this one
     */
    Optional<byte[]> content(Map<String, String> environment, boolean strict) throws IOException {
        List<String> usual = read(usual(environment));
        if (lines.isEmpty() && usual.isEmpty()) {
            return Optional.empty();
        }
        // The first line that fits counts, also if it has no password.
        return Optional.of(Stream.of(lines, strict ? List.of(proxy + ":*:*:") : List.<String>of(), usual)
                .flatMap(Collection::stream)
                .collect(joining("\n", "", "\n"))
                .getBytes(ISO_8859_1));
    }

    private static Optional<Path> usual(Map<String, String> environment) {
        return Destination.variable(environment, "PGPASSFILE")
                .map(Path::of)
                .or(() -> Destination.inHome(environment, ".pgpass"));
    }

    /** A password may be in any encoding, so each byte is read as one character. */
    private static List<String> read(Optional<Path> file) throws IOException {
        return file.filter(Files::isRegularFile).filter(Files::isReadable).isPresent()
                ? Files.readAllLines(file.orElseThrow(), ISO_8859_1)
                : List.of();
    }

    private static String bytewise(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    private static String escaped(String field) {
        return field.replaceAll("[:\\\\]", "\\\\$0");
    }
}
