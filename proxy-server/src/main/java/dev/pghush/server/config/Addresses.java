package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.transport.Address;
import io.netty.util.NetUtil;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads addresses as people type them. */
public final class Addresses {
    /** Where the admin routes are unless a setting says otherwise. */
    public static final Address.Tcp DEFAULT_ADMIN = new Address.Tcp("127.0.0.1", 9432);

    private static final Pattern TCP = Pattern.compile(
            "(?i:(?:(?:jdbc:)?postgres(?:ql)?|tcp|http)://)?(?:\\[(?<v6>[0-9a-fA-F:.]+)]|(?<host>[\\w.-]{1,253}|\\*|))(?::(?<port>[0-9]{1,5}))?(?:/[\\w-]*)?");

    /** The size of sun_path on the system where it is smallest, less its terminator. */
    private static final int MAX_SOCKET_PATH = 103;

    private Addresses() {}

    /**
     * Reads {@code host:port}, {@code [v6]:port}, {@code unix:/path}, a port alone, or a URL. For a directory it takes
     * PostgreSQL's name for a socket in it.
     *
     * @throws IllegalArgumentException with what is allowed
     */
    public static Address parse(String typed, int defaultPort) {
        String text = typed.strip();
        if (text.matches("(?is)unix:(?![0-9]+$).*|/.*")) {
            return unix(text.replaceFirst("^(?i:unix:(//(?=/))?)", ""), defaultPort);
        }
        if (text.contains("@") || text.contains("?")) {
            throw new IllegalArgumentException(
                    "an address takes no user, password or parameters; give host:port, or for the upstream a postgresql:// URL");
        }
        Matcher parts = TCP.matcher(text.matches("[0-9]+") ? "127.0.0.1:" + text : text);
        if (!parts.matches()
                || (parts.group("v6") != null && !NetUtil.isValidIpV6Address(parts.group("v6")))
                || ("".equals(parts.group("host")) && parts.group("port") == null)) {
            throw new IllegalArgumentException("expected host:port, [v6]:port or unix:/path");
        }
        String host = requireNonNullElse(parts.group("v6"), parts.group("host"));
        int port = parts.group("port") == null ? defaultPort : Integer.parseInt(parts.group("port"));
        if (port > 65_535) {
            throw new IllegalArgumentException("a port is at most 65535");
        }
        return new Address.Tcp(host.isEmpty() || host.equals("*") ? "0.0.0.0" : host, port);
    }

    /**
     * Reads a server's URL, or its keywords. One with only a host, a port and a database counts as a mere address, to which
     * libpq's variables and files add nothing, unless the variables ask for TLS.
     */
    public static Optional<ConnectionString> url(String typed, Map<String, String> environment) {
        Matcher address = TCP.matcher(typed.strip());
        boolean mere = address.matches() && !"".equals(address.group("host"));
        return ConnectionString.parse(typed)
                .filter(url ->
                        !mere || Destination.of(url, environment).demand().requiresTls());
    }

    /** Reads an address that must be TCP. */
    public static Address.Tcp tcp(String text, int defaultPort) {
        if (parse(text, defaultPort) instanceof Address.Tcp tcp) {
            return tcp;
        }
        throw new IllegalArgumentException("expected host:port or [v6]:port");
    }

    /** Where a program on this machine reaches a listener. */
    public static Address.Tcp reachable(Address.Tcp listener) {
        return switch (listener.host()) {
            case "0.0.0.0" -> new Address.Tcp("127.0.0.1", listener.port());
            case "::" -> new Address.Tcp("::1", listener.port());
            default -> listener;
        };
    }

    private static Address unix(String text, int defaultPort) {
        Path given = Path.of(text);
        Path path = Files.isDirectory(given) ? given.resolve(".s.PGSQL." + defaultPort) : given;
        if (!path.isAbsolute() || path.toString().getBytes(UTF_8).length > MAX_SOCKET_PATH) {
            throw new IllegalArgumentException(
                    "a Unix socket needs an absolute path of at most " + MAX_SOCKET_PATH + " bytes");
        }
        return new Address.Unix(path);
    }
}
