package dev.pghush.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.text.Passwords;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.config.ConnectionString;
import dev.pghush.server.config.Destination;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.TlsDemand;
import dev.pghush.server.run.UpstreamSocket;
import java.io.IOException;
import java.net.URLEncoder;
import java.security.cert.X509Certificate;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbcurlresolver.PgPassParser;

/** Connects to the server, directly and through the proxy, and runs the checks. */
public final class Doctor {
    private static final int ROUND_TRIPS = 21;

    private final LiveSettings settings;
    private final RouteSettings route;
    private final Properties login = new Properties();
    private final String database;
    private final RouteSettings.Upstream server;
    private final Destination destination;
    private final boolean triesProxy;
    private final List<Diagnosis> diagnoses = new ArrayList<>();
    private Optional<X509Certificate> serversCertificate = Optional.empty();

    /**
     * Prepares an examination.
     *
     * @param url the server's URL, or null to take the upstream
     * @param environment gives libpq's variables, for what the URL leaves out
     * @param triesProxy whether a proxy for this server is expected at the route's address, and may be given the password
     * @throws IllegalArgumentException if the URL cannot be read or honoured
     */
    public Doctor(
            LiveSettings settings,
            RouteSettings route,
            @Nullable String url,
            Map<String, String> environment,
            boolean triesProxy) {
        this.settings = settings;
        this.route = route;
        this.triesProxy = triesProxy;
        // Otherwise pgjdbc logs what it cannot read, password and all.
        java.util.logging.LogManager.getLogManager().reset();
        if (url == null) {
            server = route.upstream();
            destination = requireNonNullElse(server.url(), Destination.of(server.address()));
        } else {
            destination = Destination.of(
                    ConnectionString.parse(url)
                            .orElseThrow(
                                    () -> new IllegalArgumentException(
                                            "expected a URL such as postgresql://HOST/DATABASE?user=NAME, with the password in PGPASSWORD or ~/.pgpass")),
                    environment);
            server = route.upstream().to(destination, destination.demand(), environment);
        }
        Map<String, String> options = destination.options();
        String user = options.getOrDefault("user", environment.getOrDefault("PGUSER", System.getProperty("user.name")));
        database = options.getOrDefault("dbname", environment.getOrDefault("PGDATABASE", "postgres"));
        login.setProperty("user", user);
        Optional.ofNullable(options.getOrDefault("password", environment.get("PGPASSWORD")))
                .or(() -> Optional.ofNullable(PgPassParser.getPassword(
                        destination.host().startsWith("/") ? "localhost" : destination.host(),
                        String.valueOf(destination.port()),
                        database,
                        user)))
                .ifPresent(password -> login.setProperty("password", password));
        Map.of("options", "options", "require_auth", "requireAuth", "requireauth", "requireAuth")
                .forEach((option, property) -> Optional.ofNullable(options.get(option))
                        .ifPresent(value -> login.setProperty(property, value)));
        login.setProperty("loginTimeout", "10");
        login.setProperty("socketTimeout", "30");
        // Behind a transaction pooler, a setting or a prepared statement would stay on a server connection that others
        // use next. So the checks send nothing but SELECT, and the driver is told to leave nothing either.
        login.setProperty("prepareThreshold", "0");
        login.setProperty("readOnlyMode", "ignore");
        // PgBouncer would show a name to the next client that has none. The empty one must not travel in a SET.
        login.setProperty("ApplicationName", "");
        login.setProperty("assumeMinServerVersion", "13");
    }

    /** Runs every check that can be run. */
    public List<Diagnosis> examine() {
        try (Connection direct = connectDirectly()) {
            diagnoses.add(Diagnosis.ok("the server at " + server.address() + " answers; a round trip takes "
                    + roundTrip(direct) + "; the checks are of the database " + Printable.quoted(database)));
            CertificateChecks.encryption(server, serversCertificate.isPresent()).ifPresent(diagnoses::add);
            Optional<String> throughProxy = examineProxy();
            String proxyAddress = route.upstream().address() instanceof Address.Unix
                    ? null
                    : throughProxy.isPresent() ? throughProxy.get() : seenAs(direct);
            diagnoses.addAll(CertificateChecks.all(settings, route, serversCertificate));
            diagnoses.addAll(new DatabaseChecks(direct).all(proxyAddress));
        } catch (SSLException e) {
            fail(
                    "it does not satisfy the TLS mode " + Words.of(server.mode()) + ": " + e.getMessage()
                            + "; no password was sent",
                    "check the host, and name the provider's CA in sslrootcert or upstream.tls.ca");
        } catch (IOException e) {
            fail(Causes.describe(e), "check that it runs, and that the files of its TLS can be read");
        } catch (SQLException e) {
            fail(firstLine(e), "give a login with --url, or with PGUSER and PGPASSWORD");
        }
        return diagnoses;
    }

    static String firstLine(SQLException e) {
        // The server quotes a mistyped URL's password if that has become a part of the database's name.
        return Passwords.hidden(
                String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }

    /** Returns the proxy's address as the server sees it, if the proxy works. */
    private Optional<String> examineProxy() {
        if (!triesProxy) {
            diagnoses.add(Diagnosis.note(
                    "no proxy was tried", "to try one that leads to this server, name it with --listen"));
            return Optional.empty();
        }
        if (!(route.listen().address() instanceof Address.Tcp listener)) {
            diagnoses.add(new Diagnosis(
                    Diagnosis.Level.SKIPPED,
                    "skipped the proxy: it listens on a Unix socket, which pgjdbc cannot use",
                    ""));
            return Optional.empty();
        }
        Address.Tcp proxy = Addresses.reachable(listener);
        try (Connection proxied = connectThrough(proxy)) {
            diagnoses.add(Diagnosis.ok(
                    "the proxy at " + proxy + " answers; a round trip through it takes " + roundTrip(proxied)));
            return Optional.ofNullable(seenAs(proxied));
        } catch (SQLException e) {
            diagnoses.add(
                    Diagnosis.warn(
                            "cannot use the proxy at " + proxy + ": " + firstLine(e),
                            "start it with `pghush run`, or name it with --config or --listen; the checks below assume that it runs on this host"));
            return Optional.empty();
        }
    }

    private void fail(String why, String cure) {
        diagnoses.add(
                new Diagnosis(Diagnosis.Level.FAIL, "cannot use the server at " + server.address() + ": " + why, cure));
        diagnoses.add(new Diagnosis(Diagnosis.Level.SKIPPED, "skipped all other checks, which need the server", ""));
    }

    /** As the proxy does, it takes a rejection as a reason to try the other encryption, if the mode allows both. */
    private Connection connectDirectly() throws IOException, SQLException {
        UpstreamTls tls = UpstreamTls.load(server.mode(), server.ca(), server.tls());
        try {
            return connectDirectly(tls);
        } catch (SQLException e) {
            boolean rejected = SqlState.NOT_AUTHORIZED.code().equals(e.getSQLState())
                    || firstLine(e).endsWith("SSL required");
            if (!rejected
                    || !(tls == null ? server.anyEncryption() : tls.optional() && serversCertificate.isPresent())) {
                throw e;
            }
            return connectDirectly(tls == null ? UpstreamTls.load(TlsMode.PREFER, null, null) : null);
        }
    }

    private Connection connectDirectly(@Nullable UpstreamTls tls) throws IOException, SQLException {
        UpstreamSocket socket = UpstreamSocket.open(server, tls);
        serversCertificate = socket.certificate();
        return OpenSockets.logIn(
                socket,
                url(
                        server.address() instanceof Address.Tcp tcp
                                ? tcp
                                : new Address.Tcp("localhost", destination.port())),
                login);
    }

    /** The URL's options for TLS count for the proxy too, unless that is on this machine and has no certificate. */
    private Connection connectThrough(Address.Tcp proxy) throws SQLException {
        Properties properties = new Properties();
        properties.putAll(login);
        if (route.listen().tls() != null || !proxy.local()) {
            TlsDemand demand = destination.demand();
            properties.setProperty("sslmode", Words.of(requireNonNullElse(demand.mode(), TlsMode.PREFER)));
            if (demand.ca() != null) {
                properties.setProperty("sslrootcert", demand.ca().toString());
            } else if (demand.mode() == TlsMode.VERIFY_FULL) {
                properties.setProperty("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
            }
            if (demand.keys() != null) {
                properties.setProperty("sslcert", demand.keys().certificate().toString());
                properties.setProperty("sslkey", demand.keys().key().toString());
            }
        }
        return DriverManager.getConnection(url(proxy), properties);
    }

    private String url(Address.Tcp address) {
        return "jdbc:postgresql://" + address + "/" + URLEncoder.encode(database, UTF_8);
    }

    private static @Nullable String seenAs(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery("select host(inet_client_addr())")) {
            result.next();
            return result.getString(1);
        }
    }

    private static String roundTrip(Connection connection) throws SQLException {
        long[] nanos = new long[ROUND_TRIPS];
        try (Statement statement = connection.createStatement()) {
            for (int i = 0; i < nanos.length; i++) {
                long start = System.nanoTime();
                statement.execute("select 1");
                nanos[i] = System.nanoTime() - start;
            }
        }
        Arrays.sort(nanos);
        return String.format(Locale.ROOT, "%.2f ms", nanos[nanos.length / 2] / 1e6);
    }
}
