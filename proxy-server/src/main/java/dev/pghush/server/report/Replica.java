package dev.pghush.server.report;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.rules.internal.mute.SampleSums;
import java.util.Map;

/**
 * One running process.
 *
 * @param id differs from that of every other process, an earlier one at the same address too
 * @param name its host and admin port
 * @param started when it began to count
 * @param mode {@code observe} if all its routes only observe, and else {@code enforce}
 * @param countsStatements false with {@code traffic.enabled = false}, and for a replica of 0.2.0
 * @param muteSamples by the name of each mute that is sampled, and has no problem
 */
public record Replica(
        String id,
        String name,
        String version,
        String started,
        long uptimeMillis,
        String mode,
        boolean attribution,
        boolean countsStatements,
        double costPerGb,
        boolean draining,
        int sessionsOpen,
        int sessionsLimit,
        Traffic traffic,
        Map<String, SampleSums> muteSamples,
        MuteChecks muteChecks) {
    /** Fills in what a replica of 0.2.0 does not send. */
    public Replica {
        muteChecks = requireNonNullElse(muteChecks, MuteChecks.NONE);
    }
}
