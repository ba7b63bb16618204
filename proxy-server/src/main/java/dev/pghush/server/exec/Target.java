package dev.pghush.server.exec;

import dev.pghush.core.transport.Address;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.config.ConnectionString;
import dev.pghush.server.config.Destination;
import dev.pghush.server.config.TlsDemand;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The server that a command's proxy leads to.
 *
 * @param namedBy the option or the variable that names it
 * @param bare whether --upstream gave a mere address. DATABASE_URL and libpq's variables then lead there whatever they name.
 */
record Target(Destination server, TlsDemand demand, String namedBy, boolean bare) {
    static final String URL_VARIABLE = "DATABASE_URL";
    static final String LIBPQ = "libpq's variables";

    /**
     * Takes the server from the option, or from DATABASE_URL, or from libpq's variables.
     *
     * @throws IllegalArgumentException with a sentence
     */
    static Target find(@Nullable String option, Map<String, String> environment) {
        String namedBy = option != null ? "--upstream" : URL_VARIABLE;
        try {
            Optional<ConnectionString> string = option != null
                    ? Addresses.url(option, environment)
                    : ConnectionString.parse(environment.getOrDefault(URL_VARIABLE, ""));
            if (option != null && string.isEmpty()) {
                return new Target(Destination.of(Addresses.parse(option, 5432)), TlsDemand.NONE, namedBy, true);
            } else if (string.isPresent()
                    || libpqNamesOne(environment)
                    || Destination.variable(environment, "PGPORT").isPresent()) {
                namedBy = string.isPresent() ? namedBy : LIBPQ;
                Destination server = Destination.of(string.orElse(ConnectionString.EMPTY), environment)
                        .checked();
                return new Target(server, server.demand(), namedBy, false);
            }
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(namedBy + ": " + e.getMessage(), e);
        }
        throw new IllegalArgumentException((environment.containsKey(URL_VARIABLE)
                        ? "DATABASE_URL is not in a form of PostgreSQL's"
                                + (environment.get(URL_VARIABLE).contains("://")
                                        ? ": it must hold the URL alone, with no quotes or command around it"
                                        : "")
                        : "no server is named")
                + "; give --upstream, or export DATABASE_URL or PGHOST");
    }

    static boolean libpqNamesOne(Map<String, String> environment) {
        return Stream.of("PGHOST", "PGHOSTADDR", "PGSERVICE")
                .anyMatch(name -> Destination.variable(environment, name).isPresent());
    }

    /** Two names are two servers even if they have one address, since providers route by the name. */
    boolean is(Destination other) {
        if (!(server.address() instanceof Address.Tcp own && other.address() instanceof Address.Tcp its)) {
            return real(server.address()).equals(real(other.address()));
        } else if (own.port() != its.port()) {
            return false;
        }
        boolean sameName = name(own).equals(name(its));
        if (sameName && Objects.equals(server.hostAddress(), other.hostAddress())) {
            return true;
        }
        return (sameName || nameless(own) || nameless(its))
                && !Collections.disjoint(addresses(server), addresses(other));
    }

    /** Whether some text seems to name the server. */
    boolean isMentionedIn(String text) {
        String host = server.address().local()
                ? "(?:localhost|" + Pattern.quote(server.host()) + ")]?:" + server.port()
                : Pattern.quote(server.host());
        // As in JSON, which has the host and the port apart.
        String apart =
                "(?is)(?=.*\\b" + Pattern.quote(server.host()) + "\").*\"port\"\\s*:\\s*\"?" + server.port() + "\\b.*";
        // A short name such as db is also a word.
        String port = server.address().local() || server.host().contains(".") ? "" : ":" + server.port();
        return text.matches(apart)
                || Pattern.compile(
                                "(?i)(?<![\\w.-])" + host + port + "(?![\\w-]|\\.\\w|:(?!" + server.port() + ")[0-9])")
                        .matcher(text)
                        .find();
    }

    private static String name(Address.Tcp address) {
        return address.host().toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
    }

    private static boolean nameless(Address.Tcp address) {
        return address.local() || NetUtil.createByteArrayFromIpAddressString(address.host()) != null;
    }

    private static List<InetAddress> addresses(Destination destination) {
        InetAddress given = destination.hostAddress();
        try {
            return given != null ? List.of(given) : List.of(InetAddress.getAllByName(destination.host()));
        } catch (UnknownHostException e) {
            return List.of();
        }
    }

    /** /var/run is often a link to /run. */
    private static Address real(Address address) {
        try {
            return address instanceof Address.Unix socket
                    ? new Address.Unix(socket.path().toRealPath())
                    : address;
        } catch (IOException notYetThere) {
            return address;
        }
    }
}
