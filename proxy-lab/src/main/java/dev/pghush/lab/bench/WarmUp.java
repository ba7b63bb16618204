package dev.pghush.lab.bench;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.math3.stat.StatUtils;

/**
 * The first ten seconds of {@code select} through proxies that have just started. Each has the machine to itself: if
 * they took short turns, the JVM would compile at the cost of the others.
 */
final class WarmUp {
    private static final int SECONDS = 10;
    private static final Pattern REPORT = Pattern.compile("(?s)actually processed: (\\d+).*tps = ([0-9.]+)");

    private final Postgres postgres;

    /** The server must have pgbench's tables. */
    WarmUp(Postgres postgres) {
        this.postgres = postgres;
    }

    /** Compares the first route with the others. Each round starts them anew, in a new random order. */
    List<Result> measure(List<Route> routes, int rounds) throws Exception {
        System.err.print("warm-up ");
        // Or else the first route would pay for filling the server's buffers.
        select(postgres.port(), 2);
        double[][] rates = new double[routes.size()][rounds];
        double[][] cpuMicros = new double[routes.size()][rounds];
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, routes.size()).boxed().toList());
        for (int round = 0; round < rounds; round++) {
            Collections.shuffle(order);
            for (int i : order) {
                try (Route.Running running = routes.get(i).start().call()) {
                    long before = running.cpuNanos();
                    Load.Sample sample = select(running.port(), SECONDS);
                    rates[i][round] = sample.perSecond();
                    cpuMicros[i][round] = (running.cpuNanos() - before) / 1e3 / sample.units();
                }
            }
            System.err.print('.');
        }
        System.err.println();
        return IntStream.range(0, routes.size())
                .mapToObj(i -> new Result(
                        "warm-up",
                        "transaction",
                        routes.get(i).name(),
                        StatUtils.percentile(rates[i], 50),
                        StatUtils.percentile(cpuMicros[i], 50),
                        i == 0 ? null : Ratio.of(rates[0], rates[i], 1),
                        i == 0 ? null : Ratio.of(cpuMicros[0], cpuMicros[i], 1),
                        Map.of()))
                .toList();
    }

    private Load.Sample select(int port, int seconds) throws IOException {
        String report = new Child(
                        List.of(postgres.client("pgbench"), "-n", "-S", "-c", "10", "-T", String.valueOf(seconds)),
                        Sql.libpq(port, false))
                .succeed();
        Matcher found = REPORT.matcher(report);
        if (!found.find()) {
            throw new IOException("pgbench gave no rate:\n" + report);
        }
        return new Load.Sample(Double.parseDouble(found.group(1)), Double.parseDouble(found.group(2)), Map.of());
    }
}
