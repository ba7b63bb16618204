package dev.pghush.lab.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import org.apache.commons.math3.stat.StatUtils;

/**
 * Runs loads over routes in rounds, each in a new random order, and compares the first route with each of the others
 * round by round. Pairing takes the machine's slow drift out of the comparison.
 *
 * @param starts how often the routes are started anew. Two JVMs of one build differ a little for their whole lives, so
 *     a comparison of builds takes each start, not each round, as one observation.
 */
record Experiment(List<Load> loads, List<Route> routes, int starts, int rounds) {
    /** On two busy cores the JVM compiles for some seconds. */
    private static final Duration JVM_WARM_UP = Duration.ofSeconds(5);

    private record Measurement(Load.Sample sample, double cpuMicros) {}

    List<Result> run() throws Exception {
        Map<List<String>, List<Measurement>> measured = new HashMap<>();
        for (int start = 0; start < starts; start++) {
            Map<String, Route.Running> running = new HashMap<>();
            try {
                for (Route route : shuffled(routes)) {
                    running.put(route.name(), route.start().call());
                }
                for (Load load : loads) {
                    System.err.printf("%s, start %d of %d ", load.name(), start + 1, starts);
                    measure(load, running, measured);
                    System.err.println();
                }
            } finally {
                running.values().forEach(Route.Running::close);
            }
        }
        List<Result> results = new ArrayList<>();
        for (Load load : loads) {
            List<Measurement> subject = requireNonNull(
                    measured.get(List.of(load.name(), routes.get(0).name())));
            routes.forEach(route -> results.add(
                    result(load, route, requireNonNull(measured.get(List.of(load.name(), route.name()))), subject)));
        }
        return results;
    }

    private void measure(Load load, Map<String, Route.Running> running, Map<List<String>, List<Measurement>> measured)
            throws IOException, SQLException {
        for (Route route : shuffled(routes)) {
            boolean cold = load.equals(loads.get(0)) && route.name().startsWith("pghush");
            long until = System.nanoTime() + (cold ? JVM_WARM_UP.toNanos() : 0);
            do {
                load.exercise(requireNonNull(running.get(route.name())).port());
            } while (System.nanoTime() < until);
        }
        for (int round = 0; round < rounds; round++) {
            List<Route> order = shuffled(routes);
            List<Route.Running> ways = order.stream()
                    .map(route -> requireNonNull(running.get(route.name())))
                    .toList();
            long[] cpu = new long[ways.size()];
            for (int i = 0; i < cpu.length; i++) {
                cpu[i] = ways.get(i).cpuNanos();
            }
            List<Load.Sample> samples =
                    load.driver().round(ways.stream().map(Route.Running::port).toList());
            for (int i = 0; i < cpu.length; i++) {
                measured.computeIfAbsent(List.of(load.name(), order.get(i).name()), key -> new ArrayList<>())
                        .add(new Measurement(
                                samples.get(i),
                                Math.max(1, ways.get(i).cpuNanos() - cpu[i])
                                        / 1e3
                                        / samples.get(i).units()));
            }
            System.err.print('.');
        }
    }

    private Result result(Load load, Route route, List<Measurement> own, List<Measurement> subject) {
        ToDoubleFunction<Measurement> rate = each -> each.sample.perSecond();
        int group = starts > 1 ? rounds : 1;
        boolean isSubject = route.equals(routes.get(0));
        boolean direct = route.name().equals("direct");
        Map<String, Double> extras = new TreeMap<>();
        for (String name : own.get(0).sample.extras().keySet()) {
            double[] values =
                    series(own, each -> requireNonNull(each.sample.extras().get(name)));
            extras.put(name, name.startsWith("worst") ? StatUtils.max(values) : StatUtils.percentile(values, 50));
        }
        return new Result(
                load.name(),
                load.unit(),
                route.name(),
                StatUtils.percentile(series(own, rate), 50),
                direct ? 0 : StatUtils.percentile(series(own, Measurement::cpuMicros), 50),
                isSubject ? null : Ratio.of(series(subject, rate), series(own, rate), group),
                isSubject || direct
                        ? null
                        : Ratio.of(series(subject, Measurement::cpuMicros), series(own, Measurement::cpuMicros), group),
                extras);
    }

    private static double[] series(List<Measurement> measurements, ToDoubleFunction<Measurement> figure) {
        return measurements.stream().mapToDouble(figure).toArray();
    }

    private static <T> List<T> shuffled(List<T> items) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy);
        return copy;
    }
}
