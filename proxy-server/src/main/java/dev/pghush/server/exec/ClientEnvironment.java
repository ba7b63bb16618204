package dev.pghush.server.exec;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.transport.Address;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Changes the variables by which clients find PostgreSQL, so that they find the proxy. Logins and options stay. */
public final class ClientEnvironment {
    private static final String URL_VARIABLE = "DATABASE_URL";

    /** With the schemes of libpq, JDBC, R2DBC, SQLAlchemy, Django, Doctrine and Ecto. */
    private static final Pattern URL = Pattern.compile(
            "(?<scheme>(?:jdbc:|r2dbc:)?(?:postg\\w*|pgsql|psql|ecto)(?:\\+\\w+)?://)"
                    + "(?<login>(?:(?!\\?\\w+=)[^/])*@)?[^/?]*(?<path>[^?]*)(?:\\?(?<query>.*))?",
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private static final Pattern KEYWORDS = Pattern.compile("(?s)(?:.*\\s)?(?:host|hostaddr|port|dbname|user) *=.*");
    private static final Pattern NEEDS_TLS = Pattern.compile("sslmode *= *'?(?:require|verify-)|\\bssl=true");

    private ClientEnvironment() {}

    /**
     * Changes an environment.
     *
     * @param tls whether the proxy has a certificate
     * @return a sentence for each thing that may keep a client from the proxy. None quotes a value, which may be a secret.
     */
    public static List<String> leadTo(Address.Tcp proxy, boolean tls, Map<String, String> environment) {
        List<String> warnings = new ArrayList<>();
        environment.put("PGHOST", proxy.host());
        environment.put("PGPORT", String.valueOf(proxy.port()));
        environment.replace("PGHOSTADDR", proxy.host());
        String url = environment.getOrDefault(URL_VARIABLE, "").strip();
        Matcher parts = URL.matcher(url);
        // An @ in the path means a password with a bare slash, and then the host is not where it seems to be.
        if (parts.matches() && !parts.group("path").contains("@")) {
            environment.put(URL_VARIABLE, withAddress(parts, proxy));
        } else if (!url.contains("://")
                && !url.contains(";")
                && KEYWORDS.matcher(url).matches()) {
            // Of a repeated keyword, the last counts.
            environment.put(
                    URL_VARIABLE, "%s host=%s hostaddr=%2$s port=%d".formatted(url, proxy.host(), proxy.port()));
        } else if (!url.isEmpty()) {
            warnings.add("DATABASE_URL is not in a form of PostgreSQL's, and is left as it is.");
        }
        if (environment.containsKey("PGSERVICE")) {
            warnings.add(
                    "PGSERVICE is set. If that service names a host or a port, clients go there and not to the proxy.");
        }
        if (!tls
                && NEEDS_TLS
                        .matcher(url + " sslmode=" + environment.get("PGSSLMODE"))
                        .find()) {
            warnings.add(
                    "Clients are told to require TLS, and the proxy has no certificate. Use sslmode=prefer, or set listen.tls in --config.");
        }
        return warnings;
    }

    private static String withAddress(Matcher url, Address.Tcp proxy) {
        String query = url.group("query") == null
                ? ""
                : Pattern.compile("&")
                        .splitAsStream(url.group("query"))
                        .filter(parameter -> !parameter.matches("(?s)(host|hostaddr|port|socket_dir)=.*"))
                        .collect(joining("&"));
        return url.group("scheme")
                + (url.group("login") == null ? "" : url.group("login"))
                + proxy
                + url.group("path")
                + (query.isEmpty() ? "" : "?" + query);
    }
}
