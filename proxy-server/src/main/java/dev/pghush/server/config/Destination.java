package dev.pghush.server.config;

import dev.pghush.core.transport.Address;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where a connection string leads, and how safely.
 *
 * @param options those of the string, then those of its service, and then those of libpq's variables
 * @param keyFolder where the driver looks for certificates that no option names
 */
public record Destination(ConnectionString string, Map<String, String> options, Optional<Path> keyFolder) {
    private static final int DEFAULT_PORT = 5432;

    /** The option for a socket whose name is not PostgreSQL's. No string can spell it. */
    private static final String SOCKET = "socket file";

    /** Where builds of libpq look for the socket if no host is named. */
    private static final List<String> SOCKET_FOLDERS = List.of("/var/run/postgresql", "/tmp");

    /** The options that have a variable, which is PG and the name in capitals, but for the database's. */
    private static final List<String> WITH_VARIABLE = List.of(
            "host",
            "hostaddr",
            "port",
            "dbname",
            "user",
            "password",
            "passfile",
            "options",
            "require_auth",
            "sslmode",
            "requiressl",
            "sslrootcert",
            "sslcert",
            "sslkey",
            "sslcertmode",
            "sslcrl",
            "sslcrldir",
            "sslsni",
            "sslnegotiation",
            "ssl_min_protocol_version",
            "ssl_max_protocol_version",
            "channel_binding",
            "gssencmode",
            "requirepeer");

    /**
     * Completes a string as its driver would.
     *
     * @throws IllegalArgumentException if it names a service that does not exist
     */
    public static Destination of(ConnectionString string, Map<String, String> environment) {
        Map<String, String> options = string.options();
        Map<String, String> variables = string.readsVariables() ? environment : Map.of();
        Optional.ofNullable(options.get("service"))
                .or(() -> variable(variables, "PGSERVICE"))
                .ifPresent(name -> {
                    Map<String, String> service = ServiceFile.read(environment).get(name);
                    if (service == null) {
                        throw new IllegalArgumentException(
                                "no service file has the service \"" + name + "\"; set PGSERVICEFILE");
                    }
                    service.forEach(options::putIfAbsent);
                });
        // To libpq, ssl=true in a URL is an sslmode, and so beats the variable.
        for (String option : WITH_VARIABLE) {
            String name =
                    "PG" + option.replace("dbname", "database").replace("_", "").toUpperCase(Locale.ROOT);
            if (!option.equals("sslmode") || !options.containsKey("ssl")) {
                variable(variables, name).ifPresent(value -> options.putIfAbsent(option, value));
            }
        }
        options.values().removeIf(String::isEmpty);
        return new Destination(string, options, inHome(environment, ".postgresql"));
    }

    /** That of an address, which says nothing else. */
    public static Destination of(Address address) {
        if (address instanceof Address.Tcp tcp) {
            return new Destination(
                    ConnectionString.EMPTY,
                    Map.of("host", tcp.host(), "port", String.valueOf(tcp.port())),
                    Optional.empty());
        }
        Path socket = ((Address.Unix) address).path();
        String port = socket.toString().replaceFirst("(?s).*/\\.s\\.PGSQL\\.([0-9]{1,5})$|.*", "$1");
        return new Destination(
                ConnectionString.EMPTY,
                Map.of(
                        "host",
                        String.valueOf(socket.getParent()),
                        "port",
                        port.isEmpty() ? String.valueOf(DEFAULT_PORT) : port,
                        SOCKET,
                        socket.toString()),
                Optional.empty());
    }

    /**
     * Returns this, having made sure that its address can be asked for.
     *
     * @throws IllegalArgumentException if it cannot
     */
    public Destination checked() {
        address();
        hostAddress();
        return this;
    }

    /** A variable's value, unless it is empty. */
    public static Optional<String> variable(Map<String, String> environment, String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    /** A file of the user's home folder, if it exists. */
    public static Optional<Path> inHome(Map<String, String> environment, String name) {
        return Optional.of(Path.of(variable(environment, "HOME").orElse(System.getProperty("user.home")), name))
                .filter(Files::exists);
    }

    /** The host's name, its address, or the folder of its socket. */
    public String host() {
        String host = options.getOrDefault("host", options.get("hostaddr"));
        if (host != null) {
            return host.startsWith("/") ? options.getOrDefault("hostaddr", host) : host;
        }
        return SOCKET_FOLDERS.stream()
                .filter(folder -> string.readsVariables() && Files.exists(socketIn(folder)))
                .findFirst()
                .orElse("localhost");
    }

    /** The port, which for a socket is a part of its name. */
    public int port() {
        String port = options.getOrDefault("port", String.valueOf(DEFAULT_PORT)).strip();
        if (port.contains(",")) {
            throw severalHosts();
        } else if (!port.matches("[0-9]{1,5}") || Integer.parseInt(port) == 0 || Integer.parseInt(port) > 65_535) {
            throw new IllegalArgumentException("a port is a number from 1 to 65535");
        }
        return Integer.parseInt(port);
    }

    /**
     * The server's address.
     *
     * @throws IllegalArgumentException if there is not exactly one that the proxy can use
     */
    public Address address() {
        String host = host();
        if (host.contains(",")) {
            throw severalHosts();
        } else if (host.startsWith("@")) {
            throw new IllegalArgumentException("a socket in the abstract namespace is not supported");
        } else if (host.startsWith("/")) {
            return Addresses.parse(options.getOrDefault(SOCKET, socketIn(host).toString()), port());
        } else if (!host.matches("[\\w.-]{1,253}") && !NetUtil.isValidIpV6Address(host)) {
            throw new IllegalArgumentException("the host is neither a name, an IP address nor the folder of a socket");
        }
        return new Address.Tcp(host, port());
    }

    /** The IP address that stands in for a lookup of the host's name, if one is given. */
    public @Nullable InetAddress hostAddress() {
        String given = options.get("hostaddr");
        InetAddress address = given == null ? null : NetUtil.createInetAddressFromIpAddressString(given);
        if (given != null && address == null) {
            throw given.contains(",") ? severalHosts() : new IllegalArgumentException("hostaddr must be an IP address");
        }
        return address;
    }

    /**
     * The TLS that it asks for.
     *
     * @throws IllegalArgumentException with the name of an option that the proxy cannot honour
     */
    public TlsDemand demand() {
        return new TlsOptions(options, string.dialect() == ConnectionString.Dialect.JDBC, keyFolder).demand();
    }

    /** The address alone, since the options may hold a password. */
    @Override
    public String toString() {
        return address().toString();
    }

    private Path socketIn(String folder) {
        return Path.of(folder, ".s.PGSQL." + port());
    }

    private static IllegalArgumentException severalHosts() {
        return new IllegalArgumentException("it names several hosts, and a proxy leads to one; name only that one");
    }
}
