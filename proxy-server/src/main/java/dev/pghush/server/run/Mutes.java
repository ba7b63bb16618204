package dev.pghush.server.run;

import dev.pghush.rules.Mode;
import dev.pghush.rules.internal.mute.SampleSums;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.report.MuteChecks;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** What this process reports of its mutes. */
final class Mutes {
    private Mutes() {}

    static Map<String, SampleSums> samples(List<ServedRoute> routes) {
        Map<String, SampleSums> samples = new HashMap<>();
        routes.stream()
                .flatMap(route -> route.engine.mutes().stream())
                .forEach(mute -> mute.sums().ifPresent(sums -> samples.merge(mute.name(), sums, SampleSums::plus)));
        return samples;
    }

    static MuteChecks checks(List<ServedRoute> routes) {
        return new MuteChecks(
                true,
                routes.stream().flatMap(route -> problems(route).stream()).toList(),
                names(
                        routes,
                        route -> route.settings()
                                .filter(set -> !set.upstream().address().local())
                                .isPresent()),
                names(routes, route -> route.engine.pooler().seen()));
    }

    static List<MuteChecks.Problem> problems(ServedRoute route) {
        return route.engine.rules().mode() == Mode.OBSERVE
                ? List.of()
                : route.engine.mutes().stream()
                        .flatMap(mute -> mute.problem().stream()
                                .map(problem -> new MuteChecks.Problem(
                                        route.name, mute.name(), Words.of(problem), mute.explain(problem))))
                        .toList();
    }

    /** The estimate for each mute that is sampled, by its name. */
    static Map<String, Long> avoidedBytes(ServedRoute route) {
        Map<String, Long> avoided = new HashMap<>();
        route.engine.mutes().forEach(mute -> mute.risingEstimate().ifPresent(bytes -> avoided.put(mute.name(), bytes)));
        return avoided;
    }

    private static List<String> names(List<ServedRoute> routes, Predicate<ServedRoute> which) {
        return routes.stream().filter(which).map(route -> route.name).toList();
    }
}
