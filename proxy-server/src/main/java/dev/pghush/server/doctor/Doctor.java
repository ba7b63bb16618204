package dev.pghush.server.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.transport.Address;
import dev.pghush.server.config.Addresses;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import java.net.URLEncoder;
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
import org.jspecify.annotations.Nullable;

/** Connects to the server, directly and through the proxy, and runs the checks. */
public final class Doctor {
    private static final int ROUND_TRIPS = 21;

    private final LiveSettings settings;
    private final RouteSettings route;
    private final Properties login = new Properties();
    private final String database;
    private final Address server;
    private final List<Finding> findings = new ArrayList<>();

    /**
     * Prepares an examination.
     *
     * @param url the server's JDBC URL, or null to take the upstream
     * @param environment gives PGUSER, PGPASSWORD and PGDATABASE, for what the URL leaves out
     * @throws IllegalArgumentException if pgjdbc cannot read the URL
     */
    public Doctor(LiveSettings settings, RouteSettings route, @Nullable String url, Map<String, String> environment) {
        this.settings = settings;
        this.route = route;
        // Otherwise pgjdbc logs a URL that it cannot read, password and all.
        java.util.logging.LogManager.getLogManager().reset();
        login.setProperty("user", environment.getOrDefault("PGUSER", System.getProperty("user.name")));
        Optional.ofNullable(environment.get("PGPASSWORD"))
                .ifPresent(password -> login.setProperty("password", password));
        login.setProperty("loginTimeout", "10");
        login.setProperty("socketTimeout", "30");
        if (url == null) {
            server = route.upstream().address();
            database = environment.getOrDefault("PGDATABASE", "postgres");
            return;
        }
        Properties parsed =
                org.postgresql.Driver.parseURL(url.replaceFirst("^postgres(ql)?:", "jdbc:postgresql:"), login);
        if (parsed == null || url.matches("[^?]*@.*")) {
            throw new IllegalArgumentException(
                    "expected a URL such as jdbc:postgresql://host:5432/db?user=me, with the password in PGPASSWORD or ~/.pgpass");
        }
        parsed.stringPropertyNames().forEach(name -> login.setProperty(name, parsed.getProperty(name)));
        server = Addresses.tcp(login.remove("PGHOST") + ":" + login.remove("PGPORT"), 5432);
        database = String.valueOf(login.remove("PGDBNAME"));
    }

    /** Runs every check that can be run. */
    public List<Finding> examine() {
        if (!(server instanceof Address.Tcp tcp)) {
            return List.of(new Finding(
                    Finding.Level.FAIL,
                    "the upstream is a Unix socket, which pgjdbc cannot use",
                    "give the server's TCP address with --url"));
        }
        try (Connection direct = connect(tcp)) {
            findings.add(Finding.ok("the server at " + tcp + " answers; a round trip takes " + roundTrip(direct)));
            Optional<String> throughProxy = examineProxy();
            String proxyAddress = route.upstream().address() instanceof Address.Unix
                    ? null
                    : throughProxy.isPresent() ? throughProxy.get() : seenAs(direct);
            findings.addAll(CertificateChecks.all(settings, route, tcp));
            findings.addAll(new DatabaseChecks(direct).all(proxyAddress));
        } catch (SQLException e) {
            findings.add(new Finding(
                    Finding.Level.FAIL,
                    "cannot use the server at " + tcp + ": " + firstLine(e),
                    "check that it runs, and give a login with --url, or with PGUSER and PGPASSWORD"));
            findings.add(new Finding(Finding.Level.SKIPPED, "skipped all other checks, which need the server", ""));
        }
        return findings;
    }

    static String firstLine(SQLException e) {
        return String.valueOf(e.getMessage()).lines().findFirst().orElse("");
    }

    /** Returns the proxy's address as the server sees it, if the proxy works. */
    private Optional<String> examineProxy() {
        if (!(route.listen().address() instanceof Address.Tcp listener)) {
            findings.add(new Finding(
                    Finding.Level.SKIPPED,
                    "skipped the proxy: it listens on a Unix socket, which pgjdbc cannot use",
                    ""));
            return Optional.empty();
        }
        Address.Tcp proxy = Addresses.reachable(listener);
        try (Connection proxied = connect(proxy)) {
            findings.add(Finding.ok(
                    "the proxy at " + proxy + " answers; a round trip through it takes " + roundTrip(proxied)));
            return Optional.ofNullable(seenAs(proxied));
        } catch (SQLException e) {
            findings.add(
                    Finding.warn(
                            "cannot use the proxy at " + proxy + ": " + firstLine(e),
                            "start it with `pghush run`, or name it with --config or --listen; the checks below assume that it runs on this host"));
            return Optional.empty();
        }
    }

    /**
     * Behind a transaction pooler, a setting or a prepared statement would stay on a server connection that others use
     * next. So the checks send nothing but SELECT, and the driver is told to leave nothing either.
     */
    private Connection connect(Address.Tcp address) throws SQLException {
        login.setProperty("prepareThreshold", "0");
        login.setProperty("readOnlyMode", "ignore");
        // PgBouncer would show a name to the next client that has none. The empty one must not travel in a SET.
        login.setProperty("ApplicationName", "");
        login.setProperty("assumeMinServerVersion", "13");
        return DriverManager.getConnection(
                "jdbc:postgresql://" + address + "/" + URLEncoder.encode(database, UTF_8), login);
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
