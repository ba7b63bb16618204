package dev.pghush.server.report;

import static java.util.stream.Collectors.toSet;

import dev.pghush.rules.internal.mute.SampleSums;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What the sessions under a mute were not sent, as estimated from its sample. It is in no other figure.
 *
 * @param errorBytes how far the truth may be from the estimate, in 19 cases of 20
 * @param tooSmall whether the sample is too small to tell; {@code errorBytes} then says nothing
 * @param unchecked whether a replica of 0.2.0 has a part in it, which cannot tell whether the mute holds
 */
public record MuteEstimate(
        String mute, long avoidedBytes, long errorBytes, boolean tooSmall, long sampledSessions, boolean unchecked) {
    /** One estimate for each mute's name, from the samples of all routes and replicas together. */
    static List<MuteEstimate> of(List<Replica> replicas) {
        Set<String> doubted = replicas.stream()
                .flatMap(replica -> replica.muteChecks().problems().stream())
                .map(MuteChecks.Problem::mute)
                .collect(toSet());
        Map<String, SampleSums> pooled = new TreeMap<>();
        Set<String> unchecked = new HashSet<>();
        for (Replica replica : replicas) {
            Map<String, SampleSums> samples = new HashMap<>(replica.muteSamples());
            if (!replica.muteChecks().made()) {
                // It probably has the same upstream as a replica that has found a problem.
                samples.keySet().removeAll(doubted);
                unchecked.addAll(samples.keySet());
            }
            samples.forEach((mute, sums) -> pooled.merge(mute, sums, SampleSums::plus));
        }
        return pooled.entrySet().stream()
                .map(each -> of(each.getKey(), each.getValue(), unchecked.contains(each.getKey())))
                .toList();
    }

    private static MuteEstimate of(String mute, SampleSums sums, boolean unchecked) {
        return new MuteEstimate(
                mute,
                sums.estimate(),
                Math.round(sums.estimate() * sums.relativeError()),
                sums.tooSmall(),
                sums.sessions(),
                unchecked);
    }
}
