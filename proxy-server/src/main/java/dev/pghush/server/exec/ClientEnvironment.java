package dev.pghush.server.exec;

import dev.pghush.core.transport.Address;
import dev.pghush.server.config.ConnectionString;
import dev.pghush.server.config.Destination;
import dev.pghush.server.config.ServiceFile;
import dev.pghush.server.config.TlsDemand;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the variables that name a server, and changes them so that they name the proxy. The proxy must give each of them
 * the TLS that it asked for, so they are all read before it starts.
 */
final class ClientEnvironment {
    /** A URL among other words, as in JAVA_OPTS or in JSON. */
    private static final Pattern INNER_URL = Pattern.compile("(?<![\\w:+])" + ConnectionString.SCHEME + "[^\\s\"']+");

    private static final Pattern HOST_VARIABLE =
            Pattern.compile("(?i)(?<prefix>.*_)(?:HOST|HOSTNAME|SERVER|ADDR|ADDRESS|ENDPOINT)");
    private static final Pattern ABOUT_DATABASES = Pattern.compile("(?i).*(?<![a-z])(PG|POSTGRES|DB|DATABASE|SQL).*");

    private final Target target;
    private final Map<String, String> before;
    private final boolean keepsTls;
    private final List<Edit> edits = new ArrayList<>();
    private final List<Destination> led = new ArrayList<>();
    private final Set<String> warnings = new LinkedHashSet<>();
    private final boolean libpqIsLed;
    private TlsDemand demand;

    /** The way from a client to the proxy. {@code trust} is null if clients keep their own options for TLS. */
    record Hop(Address.Tcp proxy, @Nullable TrustFiles trust, PrivateFolder folder) {}

    private interface Edit {
        void apply(Map<String, String> environment, Hop hop) throws IOException;
    }

    /**
     * Reads an environment.
     *
     * @param keepsTls whether the user has given the proxy a certificate, which the clients' options are then about
     * @throws IllegalArgumentException if what must lead to the proxy asks for something that it cannot give
     */
    ClientEnvironment(Target target, Map<String, String> environment, boolean keepsTls) {
        this.target = target;
        this.keepsTls = keepsTls;
        before = Map.copyOf(environment);
        demand = target.demand();
        led.add(target.server());
        libpqIsLed = (!target.bare() && !Target.libpqNamesOne(before))
                || joins(Target.LIBPQ, ConnectionString.EMPTY, target.bare());
        new TreeMap<>(before).forEach(this::read);
        if (libpqIsLed && !keepsTls && "require".equals(before.get("PGCHANNELBINDING"))) {
            warnings.add(
                    "PGCHANNELBINDING is switched off for the whole command. A connection to another server keeps it only if its URL is in a variable.");
        }
    }

    /** What the proxy's leg to the server must satisfy. */
    TlsDemand demand() {
        return demand;
    }

    /** The target, and all that names it. */
    List<Destination> led() {
        return led;
    }

    /** A sentence for each variable that stays away from the proxy. None quotes a value, which may be a secret. */
    Set<String> warnings() {
        return warnings;
    }

    /** Changes an environment that has the variables that were read. */
    void leadTo(Hop hop, Map<String, String> environment) throws IOException {
        for (Edit edit : edits) {
            edit.apply(environment, hop);
        }
        if (libpqIsLed) {
            leadLibpq(hop, environment);
        }
        leadServices(hop, environment);
        if (hop.trust != null) {
            environment.put("NODE_EXTRA_CA_CERTS", hop.trust.with(before.get("NODE_EXTRA_CA_CERTS")));
        }
    }

    /** A string of a destination's that leads to the proxy. */
    ConnectionString rewritten(ConnectionString string, Destination destination, Hop hop) {
        ConnectionString result = string.at(hop.proxy.host(), hop.proxy.port()).without(Set.of("passfile"));
        if (hop.trust == null) {
            return result;
        }
        // The clear hop suits every driver. The rest is for a program that sets its own sslmode, and keeps the others.
        result = result.inClear();
        // Variables that stay as they are, for another server, must be overruled here. Beyond that the string gains no
        // option, since some drivers send those that they do not know to the server.
        Map<String, String> asked = libpqIsLed || !result.readsVariables() ? string.options() : destination.options();
        if (result.options().containsKey("sslmode") && asked.containsKey("sslrootcert") && result.readsVariables()) {
            result = result.with("sslrootcert", hop.trust.own());
        }
        if (!libpqIsLed && result.readsVariables() && before.containsKey("PGSSLNEGOTIATION")) {
            result = result.with("sslnegotiation", "postgres");
        }
        boolean spellsBinding =
                asked.containsKey("channel_binding") || string.dialect() == ConnectionString.Dialect.NPGSQL;
        return spellsBinding ? result.with("channel_binding", "disable") : result;
    }

    private void read(String name, String value) {
        if (name.startsWith("PGHUSH_") || name.matches("PGHOST|PGHOSTADDR")) {
            return;
        }
        Matcher host = HOST_VARIABLE.matcher(name);
        List<MatchResult> inner = INNER_URL.matcher(value).results().toList();
        boolean oneUrl =
                inner.size() == 1 && value.strip().startsWith(inner.get(0).group());
        if (host.matches()
                && value.matches("[\\w.:/-]+")
                && inner.isEmpty()
                && readHost(name, value, host.group("prefix"))) {
            return;
        } else if (oneUrl || (inner.isEmpty() && ConnectionString.parse(value).isPresent())) {
            readString(name, value, 0, value.length());
        } else if (!inner.isEmpty()) {
            // From the last to the first, so that an edit moves nothing that is still to be edited.
            for (int i = inner.size() - 1; i >= 0; i--) {
                readString(name, value, inner.get(i).start(), inner.get(i).end());
            }
        } else if (name.equals(Target.URL_VARIABLE) && !value.isBlank()) {
            warnings.add("DATABASE_URL is not in a form of PostgreSQL's, and is left as it is.");
        } else if (target.isMentionedIn(value) && !name.matches("(?i)no_proxy|HOSTNAME")) {
            warnings.add(name + " seems to name the server in a form that pghush does not know, and is left as it is.");
        }
    }

    private void readString(String name, String value, int start, int end) {
        ConnectionString string;
        try {
            string = ConnectionString.parse(value.substring(start, end)).orElseThrow();
        } catch (IllegalArgumentException e) {
            warnings.add(name + " is left as it is, and goes around the proxy: " + e.getMessage() + ".");
            return;
        }
        boolean joins = joins(name, string, target.bare() && name.equals(Target.URL_VARIABLE));
        edits.add((environment, hop) -> {
            ConnectionString result = joins ? rewritten(string, Destination.of(string, before), hop) : pinned(string);
            if (!result.equals(string)) {
                environment.computeIfPresent(
                        name, (same, now) -> now.substring(0, start) + result.text() + now.substring(end));
            }
        });
    }

    /** Reads DB_HOST with its DB_PORT and DB_SSLMODE, and returns whether that is all there is to say of it. */
    private boolean readHost(String name, String value, String prefix) {
        String portName = prefix + "PORT";
        String modeName = prefix + "SSLMODE";
        String[] parts =
                value.matches("[^:]*:[0-9]+") ? value.split(":", 2) : new String[] {value, before.get(portName)};
        boolean aboutDatabases = ABOUT_DATABASES.matcher(name).matches();
        if (parts[1] == null) {
            boolean named =
                    aboutDatabases && value.equalsIgnoreCase(target.server().host());
            if (named) {
                warnings.add(name + " goes around the proxy, which needs a port too. Set " + portName
                        + ", if the command reads it.");
            }
            return named;
        } else if (!parts[1].equals(String.valueOf(target.server().port()))) {
            if (aboutDatabases) {
                warnings.add("Another server is named in " + name + " and its port. What goes there is not seen.");
            }
            return true;
        }
        ConnectionString string =
                ConnectionString.EMPTY.at(parts[0], target.server().port());
        if (joins(name, before.containsKey(modeName) ? string.with("sslmode", before.get(modeName)) : string, false)) {
            edits.add((environment, hop) -> {
                environment.put(name, parts[0].equals(value) ? hop.proxy.host() : hop.proxy.toString());
                environment.replace(portName, String.valueOf(hop.proxy.port()));
                if (hop.trust != null) {
                    environment.replace(modeName, "disable");
                }
            });
        }
        return true;
    }

    /** Decides whether a string leads to the proxy. If so, the proxy takes on its demand. */
    private boolean joins(String name, ConnectionString string, boolean wherever) {
        try {
            Destination destination = Destination.of(string, before);
            if (!wherever && !target.is(destination)) {
                warnings.add(
                        "Another server, " + destination + ", is named in " + name + ". What goes there is not seen.");
                return false;
            }
            demand = keepsTls ? demand : demand.and(destination.demand());
            led.add(destination);
            return true;
        } catch (IllegalArgumentException e) {
            if (wherever) {
                throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
            }
            warnings.add(name + " is left as it is, and goes around the proxy: " + e.getMessage() + ".");
            return false;
        }
    }

    /** A string for another server must not take from libpq's variables what is now meant for the proxy. */
    private ConnectionString pinned(ConnectionString string) {
        if (!libpqIsLed || !string.readsVariables()) {
            return string;
        }
        try {
            Destination destination = Destination.of(string, before);
            Map<String, String> own = string.options();
            ConnectionString result = string;
            if (!own.containsKey("host") || !own.containsKey("port")) {
                result = destination.host().contains(",") ? result : result.at(destination.host(), destination.port());
            }
            for (String option : List.of("hostaddr", "channel_binding", "sslcertmode")) {
                String value = destination.options().get(option);
                result = value == null || value.equals(result.options().get(option))
                        ? result
                        : result.with(option, value);
            }
            return result;
        } catch (IllegalArgumentException toldAlready) {
            return string;
        }
    }

    /** PGSSLMODE stays, since connections to other servers need it. The proxy's certificate satisfies any mode. */
    private void leadLibpq(Hop hop, Map<String, String> environment) throws IOException {
        environment.put("PGHOST", hop.proxy.host());
        environment.put("PGPORT", String.valueOf(hop.proxy.port()));
        environment.replace("PGHOSTADDR", hop.proxy.host());
        if (hop.trust == null) {
            return;
        }
        environment.put("PGCHANNELBINDING", "disable");
        environment.remove("PGSSLNEGOTIATION");
        environment.remove("PGSSLCERTMODE", "require");
        Optional<String> roots = Destination.variable(before, "PGSSLROOTCERT")
                .or(() -> Destination.inHome(before, ".postgresql/root.crt").map(Path::toString));
        if (roots.isPresent()) {
            environment.put("PGSSLROOTCERT", hop.trust.with(roots.get()));
        }
        if (roots.equals(Optional.of("system"))) {
            environment.putIfAbsent("PGSSLMODE", "verify-full");
        }
    }

    /** A program may name a service in its own code, so each one that names the server is changed. */
    private void leadServices(Hop hop, Map<String, String> environment) throws IOException {
        Map<String, Map<String, String>> services;
        try {
            services = ServiceFile.read(before);
        } catch (IllegalArgumentException noClientCanUseIt) {
            return;
        }
        boolean changed = false;
        for (Map.Entry<String, Map<String, String>> service : services.entrySet()) {
            Map<String, String> options = service.getValue();
            Optional<Destination> served = served(service.getKey());
            if (served.isPresent()) {
                led.add(served.get());
                options.putAll(Map.of("host", hop.proxy.host(), "port", String.valueOf(hop.proxy.port())));
                options.keySet().removeAll(Set.of("hostaddr", "passfile"));
                if (hop.trust != null) {
                    options.keySet().removeAll(Set.of("sslnegotiation", "sslcertmode"));
                    options.replace("channel_binding", "disable");
                    if (options.containsKey("sslrootcert")) {
                        options.putIfAbsent("sslmode", "verify-full");
                        options.put("sslrootcert", hop.trust.with(options.get("sslrootcert")));
                    }
                }
            } else if (libpqIsLed && options.containsKey("host")) {
                options.putIfAbsent("port", before.getOrDefault("PGPORT", "5432"));
                Destination.variable(before, "PGCHANNELBINDING")
                        .ifPresent(value -> options.putIfAbsent("channel_binding", value));
            } else {
                continue;
            }
            changed = true;
        }
        if (changed) {
            environment.put(
                    "PGSERVICEFILE",
                    hop.folder
                            .write("pg_service.conf", ServiceFile.text(services))
                            .toString());
        }
    }

    /** A service's destination, if it is the server and asks for no more than the proxy gives. */
    private Optional<Destination> served(String service) {
        try {
            Destination destination = Destination.of(ConnectionString.EMPTY.with("service", service), before);
            if (!target.is(destination) && !(target.bare() && service.equals(before.get("PGSERVICE")))) {
                return Optional.empty();
            } else if (keepsTls || demand.and(destination.demand()).equals(demand)) {
                return Optional.of(destination);
            }
            warnings.add("The service " + service + " asks for more TLS than the proxy gives, and goes around it.");
        } catch (IllegalArgumentException e) {
            // It may never be used. If a variable names it, that variable has been reported.
        }
        return Optional.empty();
    }
}
