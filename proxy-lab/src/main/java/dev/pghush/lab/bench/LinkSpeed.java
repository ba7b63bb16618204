package dev.pghush.lab.bench;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Cleanup;
import dev.pghush.lab.os.Link;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.server.cli.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import org.apache.commons.math3.stat.StatUtils;

/**
 * Sends a flood across a shaped link, with the server and the proxies at one end and psql at the other. It runs in a
 * JVM of its own, because the servers inherit that JVM's network namespace.
 */
final class LinkSpeed {
    private static final List<Integer> MEGABITS = List.of(100, 1000);
    private static final Duration NEIGHBOUR = Duration.ofSeconds(1);
    private static final String ENDLESS = "select flood(2000000000)";
    private static final Pattern TIME = Pattern.compile("Time: ([0-9.]+) ms");

    /** One flood on a link that is otherwise idle. */
    private record Flood(double millis, Link.Traffic toClient, Link.Traffic fromClient) {}

    /** A route's port, and what has been measured through it at one rate. */
    private record Series(String route, int port, List<Flood> floods, List<Double> neighbourMillis) {
        Series(String route, int port) {
            this(route, port, new ArrayList<>(), new ArrayList<>());
        }

        double[] each(ToDoubleFunction<Flood> figure) {
            return floods.stream().mapToDouble(figure).toArray();
        }

        double median(ToDoubleFunction<Flood> figure) {
            return StatUtils.percentile(each(figure), 50);
        }

        double neighbour(double percentile) {
            return StatUtils.percentile(
                    neighbourMillis.stream().mapToDouble(Double::doubleValue).toArray(), percentile);
        }
    }

    private final Link link;
    private final Postgres postgres;
    private final int notices;
    private final Table times = new Table(
            "llrlrrr",
            "link",
            "route",
            "flood ms",
            "pghush's rate / its",
            "neighbour's median ms",
            "p95 ms",
            "queries");
    private final Table counts = new Table(
            "llrrrrr", "link", "route", "bytes to client", "packets", "bytes back", "packets back", "both / counted");

    private LinkSpeed(Link link, Postgres postgres, int notices) {
        this.link = link;
        this.postgres = postgres;
        this.notices = notices;
    }

    /** Starts that JVM, which writes the report to a file, and returns its exit status. */
    static int run(int rounds, int notices, String settings, Path report) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(Link.isolated(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Dpghush.checkout=" + Machine.checkout(),
                        "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                        "-cp",
                        System.getProperty("java.class.path"),
                        LinkSpeed.class.getName(),
                        String.valueOf(rounds),
                        String.valueOf(notices),
                        settings,
                        report.toString()))
                .inheritIO()
                .start();
        // It is never killed, because a server that it had no time to stop would keep the namespace.
        Cleanup stop = new Cleanup(() -> {
            process.destroy();
            process.waitFor();
        });
        try (stop) {
            return process.waitFor();
        }
    }

    /** Takes the arguments of {@link #run}. */
    public static void main(String[] args) {
        try (Link link = new Link();
                Postgres postgres = new Postgres("autovacuum = off")) {
            Files.writeString(
                    Path.of(args[3]),
                    new LinkSpeed(link, postgres, Integer.parseInt(args[1]))
                            .measure(Integer.parseInt(args[0]), args[2]));
        } catch (Exception failure) {
            if (!Cleanup.exiting()) {
                System.err.println("pghush: " + requireNonNullElse(failure.getMessage(), failure));
            }
            System.exit(1);
        }
    }

    private String measure(int rounds, String settings) throws Exception {
        List<Peer> peers = new ArrayList<>();
        try (ProxyProcess proxy = new ProxyProcess(
                postgres.port(),
                "%s\nauth.passwordless-clients = [\"%s/32\"]\n%s"
                        .formatted(ProxyProcess.DROP_ALL, Link.CLIENT_ADDRESS, settings))) {
            List<Series> routes =
                    new ArrayList<>(List.of(new Series("pghush", proxy.port()), new Series("direct", postgres.port())));
            if (Machine.find("pgbouncer").isPresent()) {
                Peer peer = Peer.pgbouncer(postgres.port(), "");
                peers.add(peer);
                routes.add(new Series("pgbouncer", peer.port()));
            }
            if (Machine.find("haproxy").isPresent()) {
                Peer peer = Peer.haproxy("server db 127.0.0.1:" + postgres.port());
                peers.add(peer);
                routes.add(new Series("haproxy", peer.port()));
            }

            link.shape(Collections.max(MEGABITS));
            flood(proxy.port());
            long counted = proxy.admin().metric("pghush_notices_received_bytes_total");
            for (Series route : routes) {
                flood(route.port);
                neighbour(route.port);
            }
            for (int megabits : MEGABITS) {
                tabulate(megabits + " Mbit/s", compare(megabits, routes, rounds), counted);
            }
            return "PostgreSQL %s, Java %s, %d rounds. A flood is %d notices, which pghush counts as %d bytes.\n\n%s\n%s"
                    .formatted(
                            postgres.version(),
                            System.getProperty("java.version"),
                            rounds,
                            notices,
                            counted,
                            times,
                            counts);
        } finally {
            peers.forEach(Peer::close);
        }
    }

    private List<Series> compare(int megabits, List<Series> routes, int rounds) throws Exception {
        System.err.printf("link at %d Mbit/s ", megabits);
        link.shape(megabits);
        List<Series> measured =
                routes.stream().map(each -> new Series(each.route, each.port)).toList();
        List<Series> order = new ArrayList<>(measured);
        for (int round = 0; round < rounds; round++) {
            Collections.shuffle(order);
            for (Series series : order) {
                series.floods.add(flood(series.port));
                series.neighbourMillis.addAll(neighbour(series.port));
            }
            System.err.print('.');
        }
        System.err.println();
        return measured;
    }

    private Flood flood(int port) throws IOException {
        Link.Traffic toClient = link.toClient();
        Link.Traffic fromClient = link.fromClient();
        String output = psql(port, "select flood(" + notices + ");").succeed();
        return new Flood(
                millis(output).get(0),
                link.toClient().since(toClient),
                link.fromClient().since(fromClient));
    }

    /** The times of a second session's queries, a millisecond apart, while a flood goes on. */
    private List<Double> neighbour(int port) throws IOException, SQLException, InterruptedException {
        try (Child flood = psql(port, ENDLESS + ";")) {
            Machine.await("the flood", () -> endlessFloods("pid") == 1);
            List<Double> millis;
            try (Child quiet = psql(port, "select 1 \\watch 0.001")) {
                quiet.awaitOutput(TIME.pattern());
                Thread.sleep(NEIGHBOUR.toMillis());
                millis = millis(quiet.output());
            }
            if (!flood.alive()) {
                throw new IOException("the flood ended early");
            }
            endlessFloods("pg_cancel_backend(pid)");
            // psql ends when it has read all, so the link is idle again.
            flood.exitStatus();
            return millis;
        }
    }

    /** Counts the backends that flood, by an expression that is evaluated for each. */
    private int endlessFloods(String expression) throws SQLException {
        return Integer.parseInt(
                postgres.sql("select count(%s) from pg_stat_activity where state = 'active' and query = '%s;'"
                        .formatted(expression, ENDLESS)));
    }

    /** Runs a line in psql at the far end. Notices go to /dev/null, so that no route pays for a terminal. */
    private Child psql(int port, String line) throws IOException {
        String script = "exec \"$1\" -XAt -v ON_ERROR_STOP=1 2>/dev/null <<END\n\\timing on\n$2\nEND\n";
        return new Child(link.atClient("sh", "-c", script, "-", postgres.client("psql"), line), Sql.libpq(port, false));
    }

    private static List<Double> millis(String output) throws IOException {
        List<Double> millis = TIME.matcher(output)
                .results()
                .map(time -> Double.valueOf(time.group(1)))
                .toList();
        if (millis.isEmpty()) {
            throw new IOException("psql gave no time:\n" + output);
        }
        return millis;
    }

    private void tabulate(String rate, List<Series> measured, long counted) {
        double[] subject = measured.get(0).each(Flood::millis);
        for (Series series : measured) {
            times.row(
                    rate,
                    series.route,
                    decimals(0, series.median(Flood::millis)),
                    series.route.equals("pghush")
                            ? ""
                            : Ratio.of(series.each(Flood::millis), subject, 1).toString(),
                    decimals(2, series.neighbour(50)),
                    decimals(2, series.neighbour(95)),
                    String.valueOf(series.neighbourMillis.size()));
            counts.row(
                    rate,
                    series.route,
                    decimals(0, series.median(flood -> flood.toClient.bytes())),
                    decimals(0, series.median(flood -> flood.toClient.packets())),
                    decimals(0, series.median(flood -> flood.fromClient.bytes())),
                    decimals(0, series.median(flood -> flood.fromClient.packets())),
                    decimals(3, series.median(flood -> flood.toClient.bytes() + flood.fromClient.bytes()) / counted));
        }
    }

    private static String decimals(int places, double value) {
        return String.format(Locale.ROOT, "%." + places + "f", value);
    }
}
