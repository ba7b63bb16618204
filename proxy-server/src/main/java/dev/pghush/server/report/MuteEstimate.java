package dev.pghush.server.report;

import dev.pghush.rules.internal.mute.SampleSums;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the sessions under a mute were not sent, as estimated from its sample. It is in no other figure.
 *
 * @param errorBytes how far the truth may be from the estimate, in 19 cases of 20
 * @param tooSmall whether the sample is too small to tell; {@code errorBytes} then says nothing
 */
public record MuteEstimate(String mute, long avoidedBytes, long errorBytes, boolean tooSmall, long sampledSessions) {
    /** One estimate for each mute's name, from the samples of all routes and replicas together. */
    static List<MuteEstimate> of(List<Replica> replicas) {
        Map<String, SampleSums> pooled = new TreeMap<>();
        replicas.forEach(
                replica -> replica.muteSamples().forEach((mute, sums) -> pooled.merge(mute, sums, SampleSums::plus)));
        return pooled.entrySet().stream()
                .map(each -> of(each.getKey(), each.getValue()))
                .toList();
    }

    private static MuteEstimate of(String mute, SampleSums sums) {
        return new MuteEstimate(
                mute,
                sums.estimate(),
                Math.round(sums.estimate() * sums.relativeError()),
                sums.tooSmall(),
                sums.sessions());
    }
}
