package dev.pghush.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.transport.Address;
import java.net.URL;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A URL or a list of keywords that says how to connect to PostgreSQL. An edit keeps the spelling of all that it does not
 * change. pgjdbc's parser cannot do that, reads no login before the host, and logs the URLs that it refuses.
 *
 * <p>It may hold a password, so no message quotes any part of it.
 *
 * @param scheme all that stands before the login, such as {@code postgres://}
 * @param login empty, or with its {@code @}
 * @param path empty, or with its slash
 */
public record ConnectionString(
        Dialect dialect, String scheme, String login, String hosts, String path, List<Parameter> parameters) {
    /** The string that says nothing, and leaves all to libpq's variables. */
    public static final ConnectionString EMPTY = new ConnectionString(Dialect.KEYWORDS, "", "", "", "", List.of());

    /** A pattern for the schemes of libpq, JDBC, R2DBC, SQLAlchemy, Django, Doctrine and Ecto. */
    public static final String SCHEME =
            "(?i:(?:(?:jdbc|r2dbc):(?:\\w+:)?)?(?:postgres(?:ql)?|postgis|pgsql|psql|ecto)(?:\\+\\w+)?://)";

    private static final Pattern URL = Pattern.compile(
            "(?<scheme>" + SCHEME + ")(?<login>[^/]*?@(?=[^@/?]*+(?:/|\\?\\w+=|\\??$)))??"
                    + "(?<hosts>[^/?@]*+)(?<path>/[^?]*+)?(?:\\?(?<query>(?:[\\w.-]*+(?:[=&].*)?)))?",
            Pattern.DOTALL);
    private static final Pattern HOST = Pattern.compile("(?:\\[(?<v6>[^]]*)]|(?<name>[^:]*))(?::(?<port>[0-9]*))?");
    private static final Pattern KEYWORD = Pattern.compile(
            "\\G\\s*+(?<text>(?<name>\\w+)\\s*=\\s*+(?:'(?<quoted>(?:[^'\\\\]|\\\\.)*+)'|(?<bare>(?:[^\\s\\\\]|\\\\.)*+)))");
    private static final Pattern PAIR = Pattern.compile(
            "\\G[\\s;]*+(?<text>(?<name>\\w[\\w ]*+)=\\s*+(?:(?<quote>['\"])(?<quoted>.*?)\\k<quote>(?=\\s*(?:;|$))|(?<bare>[^;]*+)))");
    private static final String PDO = "pgsql:";

    /** Other drivers' names for libpq's options. */
    private static final Map<String, String> SYNONYMS = Map.of(
            "channelbinding", "channel_binding",
            "socket_dir", "host",
            "server", "host",
            "database", "dbname",
            "username", "user",
            "userid", "user",
            "pwd", "password",
            "rootcertificate", "sslrootcert",
            "sslcertificate", "sslcert");

    /** The options with which a client sets up its TLS. */
    private static final Set<String> TLS = Set.of(
            "ssl",
            "sslmode",
            "requiressl",
            "sslrootcert",
            "sslcert",
            "sslkey",
            "sslpassword",
            "sslcertmode",
            "sslnegotiation",
            "sslfactory",
            "sslfactoryarg",
            "sslaccept",
            "channel_binding");

    private static final Set<String> SECRETS =
            Set.of("password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key");

    /** Whose rules a string follows. */
    public enum Dialect {
        /** libpq's URL, which most drivers have adopted. */
        URL,
        JDBC,
        /** libpq's {@code host=db port=5432}, and PHP's {@code pgsql:host=db;port=5432}. */
        KEYWORDS,
        /** .NET's {@code Host=db;Port=5432}. */
        NPGSQL
    }

    /**
     * One option.
     *
     * @param name as libpq would call it
     * @param text as it was written
     */
    public record Parameter(String name, String value, String text) {
        @Override
        public String toString() {
            return name;
        }
    }

    /**
     * Reads a string, unless it is none of PostgreSQL's.
     *
     * @throws IllegalArgumentException if it begins as a URL of PostgreSQL's, and does not go on as one
     */
    public static Optional<ConnectionString> parse(String typed) {
        String text = typed.strip().replaceFirst("^(?i)(jdbc:postgresql:)(?!//)/?", "$1//localhost/");
        if (text.matches("(?s)" + SCHEME + ".*")) {
            return Optional.of(url(text));
        } else if (text.startsWith(PDO)) {
            return list(Dialect.KEYWORDS, PDO, PAIR, text.substring(PDO.length()));
        } else if (text.matches("(?s)[\\w ]+=[^=]*;.*")) {
            // Other databases have such strings too, but call their host Server and have other ports.
            return list(Dialect.NPGSQL, "", PAIR, text)
                    .filter(list -> text.matches("(?is)(.*;)?\\s*(host|port)\\s*=.*"));
        }
        return list(Dialect.KEYWORDS, "", KEYWORD, text)
                .filter(list -> text.matches("(?s)(.*\\s)?(host|hostaddr|dbname|service)\\s*=.*"));
    }

    /** What it says, by libpq's names. Of a repeated option the last counts, and an empty one says nothing. */
    public Map<String, String> options() {
        Map<String, String> options = new HashMap<>();
        String[] user = login.replaceFirst("@$", "").split(":", 2);
        options.put("user", decoded(user[0], dialect));
        options.put("password", user.length > 1 ? decoded(user[1], dialect) : "");
        options.put("dbname", decoded(path.replaceFirst("^/", ""), dialect));
        options.put("host", hosts);
        parameters.forEach(parameter -> options.put(parameter.name, parameter.value));
        Matcher host = HOST.matcher(hosts.isEmpty() && dialect == Dialect.NPGSQL ? options.get("host") : hosts);
        if (host.matches() && !host.group().contains(",")) {
            if (host.group().equals(options.get("host"))) {
                options.put("host", decoded(requireNonNullElse(host.group("v6"), host.group("name")), dialect));
            }
            options.putIfAbsent("port", requireNonNullElse(host.group("port"), ""));
        }
        options.values().removeIf(String::isEmpty);
        return options;
    }

    /** Whether its readers take what it leaves out from libpq's variables. */
    public boolean readsVariables() {
        return dialect == Dialect.KEYWORDS || (dialect == Dialect.URL && !r2dbc());
    }

    /** The same for another host, which may be the folder of a socket. */
    public ConnectionString at(String host, int port) {
        ConnectionString rest = without(Set.of("host", "hostaddr", "port"));
        if (!isUrl()) {
            return rest.with("host", host).with("port", String.valueOf(port));
        }
        String address = host.startsWith("/") ? encoded(host) + ":" + port : new Address.Tcp(host, port).toString();
        return new ConnectionString(dialect, scheme, login, address, path, rest.parameters);
    }

    /** The same for a connection without TLS. Some drivers refuse an option that they do not know, so few are added. */
    public ConnectionString inClear() {
        Map<String, String> before = options();
        ConnectionString clear = withoutTls();
        if (dialect == Dialect.JDBC) {
            return clear.with("sslmode", "disable").with("channel_binding", "disable");
        } else if (!isUrl() || scheme.matches("(?i)postgres(ql)?://") || before.containsKey("sslmode")) {
            return clear.with("sslmode", "disable");
        } else if (before.containsKey("ssl")) {
            return clear.with("ssl", before.get("ssl").matches("(?i)true|false|[01]") ? "false" : "disable");
        }
        return clear;
    }

    /** The same without its options for TLS. */
    public ConnectionString withoutTls() {
        return without(TLS);
    }

    /** The same without its passwords. */
    public ConnectionString withoutSecrets() {
        return new ConnectionString(
                dialect, scheme, login.replaceFirst("(?s):.*", "@"), hosts, path, without(SECRETS).parameters);
    }

    /** The same without some options. */
    public ConnectionString without(Set<String> names) {
        return withParameters(parameters.stream().filter(parameter -> !names.contains(parameter.name)));
    }

    /** The same with an option, which is given by libpq's name. */
    public ConnectionString with(String name, String value) {
        String spelled = switch (name) {
            case "channel_binding" ->
                dialect == Dialect.JDBC ? "channelBinding" : dialect == Dialect.NPGSQL ? "Channel Binding" : name;
            case "sslrootcert" -> dialect == Dialect.NPGSQL ? "Root Certificate" : name;
            case "sslmode" -> r2dbc() ? "sslMode" : name;
            default -> name;
        };
        String written = isUrl()
                ? encoded(value)
                : value.matches("[^\\s'\\\\;]+") ? value : "'" + value.replaceAll("['\\\\]", "\\\\$0") + "'";
        return withParameters(Stream.concat(
                without(Set.of(name)).parameters.stream(),
                Stream.of(new Parameter(name, value, spelled + "=" + written))));
    }

    /** A URL for libpq or for pgjdbc with this string's login and database. It has no host yet, and no password. */
    public ConnectionString asUrl(Dialect wanted, Map<String, String> completed) {
        if (wanted == dialect
                && scheme.matches("(?i)(jdbc:)?postgres(ql)?://")
                && (wanted == Dialect.URL || login.isEmpty())) {
            return withoutSecrets();
        }
        boolean jdbc = wanted == Dialect.JDBC;
        String user = completed.getOrDefault("user", "");
        ConnectionString url = new ConnectionString(
                wanted,
                jdbc ? "jdbc:postgresql://" : "postgresql://",
                jdbc || user.isEmpty() ? "" : encoded(user) + "@",
                "",
                "/" + encoded(completed.getOrDefault("dbname", user)),
                List.of());
        url = jdbc && !user.isEmpty() ? url.with("user", user) : url;
        String methods = completed.getOrDefault("require_auth", completed.get("requireauth"));
        url = methods == null ? url : url.with(jdbc ? "requireAuth" : "require_auth", methods);
        return completed.containsKey("options") ? url.with("options", completed.get("options")) : url;
    }

    /** The whole string, with its password. */
    public String text() {
        String rest = parameters.stream()
                .map(Parameter::text)
                .collect(joining(isUrl() ? "&" : dialect == Dialect.NPGSQL || scheme.equals(PDO) ? ";" : " "));
        return scheme + login + hosts + path + (isUrl() && !rest.isEmpty() ? "?" : "") + rest;
    }

    @Override
    public String toString() {
        return withoutSecrets().text();
    }

    private boolean isUrl() {
        return dialect == Dialect.URL || dialect == Dialect.JDBC;
    }

    private boolean r2dbc() {
        return scheme.regionMatches(true, 0, "r2dbc:", 0, 6);
    }

    private ConnectionString withParameters(Stream<Parameter> others) {
        return new ConnectionString(dialect, scheme, login, hosts, path, others.toList());
    }

    private static ConnectionString url(String text) {
        Matcher url = URL.matcher(text);
        // An @ in the path means a password with a bare slash, and then the host is not where it seems to be.
        if (!url.matches()
                || requireNonNullElse(url.group("path"), "").contains("@")
                || !Stream.of(url.group("hosts").split(",", -1)).allMatch(HOST.asMatchPredicate())) {
            throw new IllegalArgumentException(
                    "expected a URL such as postgresql://HOST/DATABASE; in a password, write / as %2F and # as %23");
        }
        Dialect dialect = text.regionMatches(true, 0, "jdbc:", 0, 5) ? Dialect.JDBC : Dialect.URL;
        return new ConnectionString(
                dialect,
                url.group("scheme"),
                requireNonNullElse(url.group("login"), ""),
                url.group("hosts"),
                requireNonNullElse(url.group("path"), ""),
                Stream.of(requireNonNullElse(url.group("query"), "").split("&", -1))
                        .filter(pair -> !pair.isEmpty())
                        .map(pair -> {
                            String[] parts = pair.split("=", 2);
                            // To pgjdbc, a name alone is a switch that is on.
                            String value = parts.length > 1 ? decoded(parts[1], dialect) : "true";
                            return new Parameter(name(decoded(parts[0], dialect)), value, pair);
                        })
                        .toList());
    }

    private static Optional<ConnectionString> list(Dialect dialect, String scheme, Pattern item, String text) {
        List<Parameter> parameters = new ArrayList<>();
        int end = 0;
        for (Matcher match = item.matcher(text); match.find(); end = match.end()) {
            String value = match.group("quoted") != null
                    ? match.group("quoted")
                    : match.group("bare").strip();
            parameters.add(new Parameter(
                    name(match.group("name")),
                    dialect == Dialect.NPGSQL ? value : value.replaceAll("\\\\(.)", "$1"),
                    match.group("text")));
        }
        return parameters.isEmpty() || !text.substring(end).matches("[\\s;]*")
                ? Optional.empty()
                : Optional.of(new ConnectionString(dialect, scheme, "", "", "", parameters));
    }

    private static String name(String written) {
        String name = written.replace(" ", "").toLowerCase(Locale.ROOT);
        return SYNONYMS.getOrDefault(name, name);
    }

    /** Only pgjdbc takes a plus for a space. A stray percent sign is the client's to judge. */
    private static String decoded(String text, Dialect dialect) {
        return URLDecoder.decode(
                (dialect == Dialect.JDBC ? text : text.replace("+", "%2B")).replaceAll("%(?!\\p{XDigit}{2})", "%25"),
                UTF_8);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
