package dev.pghush.lab.bench;

import static java.util.stream.Collectors.joining;

import dev.pghush.lab.demo.FanOut;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The named workloads: their loads, and pghush's settings and rivals in each. */
final class Workloads {
    static final List<String> NAMES = List.of(
            "select",
            "flood",
            "guarded",
            "dblink",
            "muted",
            "bulk",
            "watching",
            "counting",
            "sql",
            "rows",
            "loops",
            "limit",
            "connect",
            "tls",
            "rules",
            "patterns",
            "pacing");

    /** Patterns as people write them. Some share words with the flood, and one has no literal at its start. */
    private static final List<String> MIXED_PATTERNS = Stream.of(
                    "(?i)^processing row \\\\d+ of job%d",
                    "(?i)\\\\w+ %d\\\\d+ .*(started|finished)$",
                    "(?i)(skipping|ignoring) (table|index) \\\\S+_%d",
                    "(?i)nightly batch .*step %d\\\\b",
                    "[Rr]etry(ing)? #?%d of \\\\d+")
            .map(pattern -> "message = \"" + pattern + "\"")
            .toList();

    /** A workload. {@code rivals} are the routes that pghush with these settings is compared with. */
    record Workload(List<Load> loads, String settings, List<Route> rivals) {}

    private final Postgres postgres;
    private final Loads loads;
    private final String listenerTls;
    private final String bouncerTls;

    Workloads(Postgres postgres, Scratch scratch) throws IOException, SQLException {
        this.postgres = postgres;
        Certificates.Pair identity = Certificates.issue("localhost", null);
        // HAProxy in TCP mode passes TLS on to the server, as does the direct route.
        postgres.secure(identity, identity, "");
        loads = new Loads(postgres, scratch);
        listenerTls = "listen.tls { required = false, " + identity.install(scratch, "proxy") + " }";
        bouncerTls =
                "client_tls_sslmode = allow\nclient_tls_cert_file = %1$s/proxy.crt\nclient_tls_key_file = %1$s/proxy.key"
                        .formatted(scratch.path());
    }

    Workload named(String name) throws IOException {
        String drop = ProxyProcess.DROP_ALL;
        return switch (name) {
            case "select" ->
                new Workload(
                        List.of(loads.select(name, 10, false)),
                        "",
                        Stream.concat(peers().stream(), unpooled()).toList());
            case "flood" -> new Workload(List.of(loads.flood(name)), drop, peers());
            case "guarded" -> new Workload(List.of(loads.flood(name)), "", peers());
            case "bulk" -> new Workload(List.of(loads.bulk(name, false)), "", peers());
            case "dblink" -> new Workload(List.of(loads.dblink(name)), FanOut.DROP, peers());
            case "muted" ->
                new Workload(
                        List.of(loads.dblink(name)),
                        FanOut.MUTE,
                        List.of(
                                Route.direct(postgres.port()),
                                variant("pghush, no sample", "mutes = [{ name = all }]")));
            case "watching" ->
                new Workload(
                        IntStream.of(12, 24, 48, 96)
                                .mapToObj(clients -> loads.select("watching-" + clients, clients, false))
                                .toList(),
                        "",
                        List.of(variant("pghush, attribution off", "attribution.enabled = false")));
            case "counting" ->
                new Workload(
                        Stream.of("simple", "extended", "prepared")
                                .flatMap(protocol ->
                                        IntStream.of(12, 48, 96).mapToObj(clients -> loads.select(protocol, clients)))
                                .toList(),
                        "",
                        List.of(uncounted()));
            case "sql" ->
                new Workload(
                        List.of(
                                loads.longSql(),
                                loads.statements(10),
                                loads.statements(1000),
                                loads.statements(100_000),
                                loads.statements(1_000_000)),
                        "",
                        uncountedAndHaproxy());
            case "rows" -> new Workload(List.of(loads.rows()), "", uncountedAndHaproxy());
            case "loops" ->
                new Workload(
                        IntStream.of(12, 48, 96)
                                .mapToObj(clients -> loads.select("loops-" + clients, clients, false))
                                .toList(),
                        "network.threads = 1",
                        Stream.concat(Stream.of(variant("pghush, two loops", "network.threads = 2")), haproxy())
                                .toList());
            case "limit" ->
                new Workload(
                        List.of(loads.discardedFlood(), loads.discardedFanOut()),
                        drop,
                        List.of(Route.direct(postgres.port())));
            case "connect" ->
                new Workload(
                        List.of(loads.connect(name, false), loads.connect("connect-tls", true)), listenerTls, peers());
            case "tls" ->
                new Workload(
                        List.of(loads.select("select-tls", 10, true), loads.bulk("bulk-tls", true)),
                        listenerTls,
                        peers());
            case "rules" ->
                new Workload(
                        List.of(loads.flood(name)),
                        drop.replace("[", "[" + hundredMisses()),
                        List.of(variant("pghush, one rule", drop)));
            case "patterns" ->
                new Workload(
                        List.of(loads.flood(name)),
                        drop.replace("[", "[" + hundred(List.of("message = \"(?i)job%d (started|finished)\""))),
                        List.of(
                                variant("pghush, one rule", drop),
                                variant("pghush, mixed patterns", drop.replace("[", "[" + hundred(MIXED_PATTERNS)))));
            case "pacing" -> new Workload(List.of(loads.shortFlood(), loads.neighbour()), drop, peers());
            default -> throw new IllegalArgumentException(name);
        };
    }

    /** Rules that a flood's notices must be tested against and do not match. Half are regular expressions. */
    static String hundredMisses() {
        return hundred(List.of(
                "message = \"^job-%d (started|done) at \\\\d+\"",
                "message = \"row \\\\d+ of the weekly batch %d$\"",
                "sqlstate = \"42%03d\"",
                "function = \"report_%d_*\""));
    }

    private static String hundred(List<String> matches) {
        return IntStream.range(0, 100)
                .mapToObj(i -> "{ name = miss" + i + ", action = pass, match."
                        + matches.get(i % matches.size()).formatted(i) + " }\n")
                .collect(joining());
    }

    /** The direct route, and the peers that are installed. */
    List<Route> peers() {
        Stream<Route> peers = Stream.of(
                Route.peer("pgbouncer", () -> Peer.pgbouncer(postgres.port(), bouncerTls)),
                Route.peer("haproxy", () -> Peer.haproxy("server db 127.0.0.1:" + postgres.port())));
        return Stream.concat(
                        Stream.of(Route.direct(postgres.port())),
                        peers.filter(peer -> Machine.find(peer.name()).isPresent()))
                .toList();
    }

    /** PgBouncer keeps its backends warm from run to run. This one gives each client a new backend, as pghush must. */
    private Stream<Route> unpooled() {
        return Machine.find("pgbouncer").stream()
                .map(installed -> Route.peer(
                        "pgbouncer, new backends", () -> Peer.pgbouncer(postgres.port(), "server_lifetime = 0")));
    }

    private Route uncounted() {
        return variant("pghush, traffic off", "traffic.enabled = false");
    }

    /** pghush reads SQL also when it counts no traffic, so only a peer shows what that costs. */
    private List<Route> uncountedAndHaproxy() {
        return Stream.concat(Stream.of(uncounted()), haproxy()).toList();
    }

    private Stream<Route> haproxy() {
        return peers().stream().filter(peer -> peer.name().equals("haproxy"));
    }

    private Route variant(String name, String settings) {
        return Route.pghush(name, Machine.checkout(), postgres.port(), settings);
    }
}
