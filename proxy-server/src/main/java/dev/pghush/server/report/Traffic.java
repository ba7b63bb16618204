package dev.pghush.server.report;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import java.util.EnumMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * The bytes of a route, a replica or a fleet.
 *
 * @param upstreamBytes from the servers, by the kind of message
 * @param noticeBytes of the notices among them
 */
public record Traffic(
        Map<String, Long> upstreamBytes,
        long noticeBytes,
        long deliveredBytes,
        long suppressedBytes,
        long suppressibleBytes) {
    /** No bytes. */
    public static final Traffic NONE = new Traffic(Map.of(), 0, 0, 0, 0);

    /** The sums of some books. */
    public static Traffic of(Map<Series, Count> totals) {
        Map<String, Long> kinds = new TreeMap<>();
        Map<Measure, Long> sums = new EnumMap<>(Measure.class);
        totals.forEach((series, count) -> {
            sums.merge(series.measure(), count.bytes(), Long::sum);
            if (series.measure() == Measure.UPSTREAM_RECEIVED) {
                kinds.put(series.label("kind"), count.bytes());
            }
        });
        return new Traffic(
                kinds,
                sums.getOrDefault(Measure.RECEIVED, 0L),
                sums.getOrDefault(Measure.DOWNSTREAM_SENT, 0L),
                sums.getOrDefault(Measure.SUPPRESSED, 0L),
                sums.getOrDefault(Measure.SUPPRESSIBLE, 0L));
    }

    /** All that the servers sent. */
    public long allUpstreamBytes() {
        return upstreamBytes.values().stream().mapToLong(each -> each).sum();
    }

    /** Both together. */
    public Traffic plus(Traffic other) {
        Map<String, Long> kinds = new TreeMap<>(upstreamBytes);
        other.upstreamBytes.forEach((kind, bytes) -> kinds.merge(kind, bytes, Long::sum));
        return new Traffic(
                kinds,
                noticeBytes + other.noticeBytes,
                deliveredBytes + other.deliveredBytes,
                suppressedBytes + other.suppressedBytes,
                suppressibleBytes + other.suppressibleBytes);
    }
}
