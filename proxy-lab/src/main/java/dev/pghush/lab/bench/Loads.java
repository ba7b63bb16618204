package dev.pghush.lab.bench;

import static java.util.stream.Collectors.joining;

import dev.pghush.lab.demo.FanOut;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The work itself, done by pgbench, psql and dblink. */
final class Loads {
    /** 20 kB of SQL as an ORM writes it. It lacks the literal at its end. */
    static final String LONG_SQL = IntStream.range(0, 400)
            .mapToObj(i -> "\"pgbench_accounts\".\"abalance\" AS \"balance_" + (char) ('a' + i % 26) + i + "\"")
            .collect(joining(", ", "SELECT ", " FROM \"pgbench_accounts\" WHERE \"aid\" = "));

    private static final int FLOOD = 300_000;
    private static final int ROWS = 1_500_000;

    /** A new backend is slow until it has touched its pages, so shorter runs favour a peer that keeps its backends. */
    private static final int SELECT_SECONDS = 4;

    private final Postgres postgres;
    private final Scratch scratch;

    Loads(Postgres postgres, Scratch scratch) throws IOException {
        this.postgres = postgres;
        this.scratch = scratch;
        client("pgbench", postgres.port(), false, "--initialize", "--quiet", "--scale=10")
                .succeed();
    }

    /** Small transactions feel the machine's drift most, so within a round the routes take short turns. */
    Load select(String name, int clients, boolean tls) {
        return transactions(name, clients, tls, "-S");
    }

    /** The same in one of pgbench's protocols: simple, extended or prepared. */
    Load select(String protocol, int clients) {
        return transactions(protocol + "-" + clients, clients, false, "-S", "-M", protocol);
    }

    Load longSql() throws IOException {
        return script("long-sql", LONG_SQL + ":id");
    }

    /** So many different statements, which differ in the name of their column. Of a million, nearly each one is new. */
    Load statements(int count) throws IOException {
        return script(
                "sql-" + count,
                "\\set name :id % " + count
                        + "\nSELECT abalance AS balance_:name FROM pgbench_accounts WHERE aid = :id");
    }

    Load rows() {
        return psql(
                "rows",
                "row",
                ROWS,
                false,
                "select " + "i, ".repeat(9) + "i from (select generate_series(1, " + ROWS + ") i) numbers");
    }

    private Load script(String name, String sql) throws IOException {
        return transactions(
                name,
                12,
                false,
                "-f",
                scratch.write(name + ".sql", "\\set id random(1, 1000000)\n" + sql + ";\n")
                        .toString());
    }

    private Load transactions(String name, int clients, boolean tls, String... script) {
        return new Load(name, "transaction", ports -> {
            new Child(
                            Stream.concat(
                                            Stream.of(
                                                    Machine.checkout()
                                                            .resolve("proxy-lab/src/main/sh/take-turns")
                                                            .toString(),
                                                    scratch.path().toString(),
                                                    ports.stream()
                                                            .map(String::valueOf)
                                                            .collect(joining(" ")),
                                                    postgres.client("pgbench"),
                                                    "-n",
                                                    "-c",
                                                    String.valueOf(clients),
                                                    "-T",
                                                    String.valueOf(SELECT_SECONDS * ports.size())),
                                            Stream.of(script))
                                    .toList(),
                            Sql.libpq(0, tls))
                    .succeed();
            List<Load.Sample> samples = new ArrayList<>();
            for (int port : ports) {
                samples.add(sample(Files.readString(scratch.path().resolve(String.valueOf(port))), ports.size()));
            }
            return samples;
        });
    }

    Load connect(String name, boolean tls) {
        return pgbench(name, "connection", tls, "-C", "-S", "-t", "50");
    }

    Load flood(String name) {
        return psql(name, "notice", FLOOD, false, "select flood(" + FLOOD + ")");
    }

    /** A reader that does nothing with the notices. It pauses between its reads, so the server need not wake it for each. */
    Load discardedFlood() {
        return Load.once("limit", "notice", port -> {
            byte[] buffer = new byte[4 << 20];
            try (Wire reader = Wire.login(port)) {
                long start = System.nanoTime();
                reader.send(Frame.query("select flood(" + FLOOD + ")"), new Frame('X', ""));
                while (reader.socket().getInputStream().read(buffer) >= 0) {
                    LockSupport.parkNanos(2_000_000);
                }
                return new Load.Sample(FLOOD, FLOOD * 1e9 / (System.nanoTime() - start), Map.of());
            }
        });
    }

    /** The limit of dblink's load: the same queries, whose answers are only discarded. */
    Load discardedFanOut() {
        return Load.once("limit-dblink", "loop", port -> {
            List<Wire> links = new ArrayList<>();
            try {
                while (links.size() < FanOut.LINK_COUNT) {
                    links.add(Wire.login(port));
                    links.get(links.size() - 1).query("select flood(0)");
                }
                long start = System.nanoTime();
                for (int loop = 0; loop < FanOut.LOOPS; loop++) {
                    for (Wire link : links) {
                        link.send(Frame.query("select flood(" + FanOut.NOTICES + ")"));
                    }
                    for (Wire link : links) {
                        link.weigh('N');
                    }
                }
                return new Load.Sample(FanOut.LOOPS, FanOut.LOOPS * 1e9 / (System.nanoTime() - start), Map.of());
            } finally {
                for (Wire link : links) {
                    link.close();
                }
            }
        });
    }

    Load bulk(String name, boolean tls) {
        return psql(
                name, "MiB", 512, tls, "copy (select repeat('x', 1023) from generate_series(1, 512 * 1024)) to stdout");
    }

    Load shortFlood() throws IOException {
        return pgbench(
                "short-flood",
                "query",
                false,
                "-f",
                scratch.write("short.sql", "select flood(1000)").toString(),
                "-t",
                "30");
    }

    Load dblink(String name) {
        return Load.once(name, "loop", port -> {
            try (FanOut links = new FanOut(postgres, port)) {
                FanOut.Run run = links.run();
                return new Load.Sample(
                        FanOut.LOOPS,
                        1000 / run.median(),
                        Map.of("worst loop ms", run.worst(), "log kB", run.logBytes() / 1e3));
            }
        });
    }

    /** One session's queries, one a millisecond, while another floods. The rate is that of its 99th percentile. */
    Load neighbour() {
        return Load.once("neighbour", "p99 query", port -> {
            long[] nanos = new long[1000];
            try (Wire quiet = Wire.login(port);
                    Child flood = client("psql", port, false, "-c", "select flood(2000000000)")) {
                Machine.await("the flood", () -> floods() == 1);
                for (int i = 0; i < nanos.length; i++) {
                    LockSupport.parkNanos(1_000_000);
                    long start = System.nanoTime();
                    quiet.query("select 1");
                    nanos[i] = System.nanoTime() - start;
                }
                if (!flood.alive()) {
                    throw new IOException("the flood ended early");
                }
                postgres.sql(
                        "select pg_cancel_backend(pid) from pg_stat_activity where query like 'select flood(2000%'");
                Machine.await("the end of the flood", () -> floods() == 0);
            }
            Arrays.sort(nanos);
            long p99 = nanos[nanos.length * 99 / 100];
            return new Load.Sample(nanos.length, 1e9 / p99, Map.of("p99 ms", p99 / 1e6));
        });
    }

    private int floods() throws SQLException {
        return Integer.parseInt(postgres.sql(
                "select count(*) from pg_stat_activity where state = 'active' and query like 'select flood(2000%'"));
    }

    /** A short pgbench, which each route runs several times a round. */
    private Load pgbench(String name, String unit, boolean tls, String... arguments) {
        String[] all = Stream.concat(Stream.of("-n"), Stream.of(arguments)).toArray(String[]::new);
        return new Load(
                name,
                unit,
                Load.Driver.inTurns(
                        6, port -> sample(client("pgbench", port, tls, all).succeed(), 1)));
    }

    /** Reads the report of a pgbench that had an equal share of the time with so many in all. */
    private static Load.Sample sample(String report, int sharing) throws IOException {
        return new Load.Sample(figure(report, "actually processed: "), sharing * figure(report, "tps = "), Map.of());
    }

    private Load psql(String name, String unit, int units, boolean tls, String sql) {
        return Load.once(name, unit, port -> {
            String report = client("psql", port, tls, "-X", "-o", "/dev/null", "-c", "\\timing on", "-c", sql)
                    .succeed();
            return new Load.Sample(units, units * 1000 / figure(report, "Time: "), Map.of());
        });
    }

    /** Notices go to /dev/null, so that no route pays for a terminal. */
    private Child client(String program, int port, boolean tls, String... arguments) throws IOException {
        List<String> command =
                new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 2>/dev/null", "-", postgres.client(program)));
        command.addAll(List.of(arguments));
        return new Child(command, Sql.libpq(port, tls));
    }

    private static double figure(String report, String label) throws IOException {
        Matcher found = Pattern.compile(Pattern.quote(label) + "([0-9.]+)").matcher(report);
        if (!found.find()) {
            throw new IOException("no \"" + label + "\" in:\n" + report);
        }
        return Double.parseDouble(found.group(1));
    }
}
