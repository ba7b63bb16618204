package dev.pghush.server.report;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the servers sent in the last minutes. Only whole steps are in it.
 *
 * @param byKind for each kind of message, the bytes a second in each step, the latest first
 */
public record Rates(Map<String, List<Long>> byKind) {
    /** How long a step is. */
    public static final int STEP_SECONDS = 2;

    /** No step. */
    public static final Rates NONE = new Rates(Map.of());

    private static final int STEPS = 60;

    /** These rates, and then what the traffic has grown by in so many nanoseconds. */
    public Rates then(Traffic before, Traffic after, long nanos) {
        double seconds = nanos / 1e9;
        Map<String, List<Long>> next = new TreeMap<>();
        // A reading that comes late stands for all the steps that it covers.
        long added = Math.max(1, Math.round(seconds / STEP_SECONDS));
        after.upstreamBytes().forEach((kind, bytes) -> {
            long rate = Math.round((bytes - before.upstreamBytes().getOrDefault(kind, 0L)) / seconds);
            next.put(
                    kind,
                    Stream.concat(
                                    Stream.generate(() -> rate).limit(added),
                                    byKind.getOrDefault(kind, List.of()).stream())
                            .limit(STEPS)
                            .toList());
        });
        return new Rates(next);
    }

    Rates plus(Rates other) {
        Map<String, List<Long>> both = new TreeMap<>(byKind);
        other.byKind.forEach((kind, rates) -> both.merge(
                kind,
                rates,
                (one, two) -> IntStream.range(0, Math.max(one.size(), two.size()))
                        .mapToObj(age -> at(one, age) + at(two, age))
                        .toList()));
        return new Rates(both);
    }

    private static long at(List<Long> rates, int age) {
        return age < rates.size() ? rates.get(age) : 0;
    }
}
