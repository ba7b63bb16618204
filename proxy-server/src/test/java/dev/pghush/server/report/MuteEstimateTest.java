package dev.pghush.server.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.rules.internal.mute.SampleSums;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MuteEstimateTest {
    private static final Map<String, SampleSums> SAMPLE = Map.of("m", new SampleSums(1, 1, 100, 1, 100, 10_000, 5));

    private final Replica older = replica(SAMPLE, MuteChecks.NONE);

    @Test
    void whatAnOlderReplicaClaimsIsUnproven() {
        assertThat(MuteEstimate.of(List.of(older)))
                .extracting(MuteEstimate::unchecked)
                .containsExactly(true);
    }

    @Test
    void aProblemEndsTheClaimOfAnOlderReplicaButNotOfOneThatHasChecked() {
        Replica failing = replica(Map.of(), checks(new MuteChecks.Problem("default", "m", "ignored", "")));
        assertThat(MuteEstimate.of(List.of(older, failing))).isEmpty();
        assertThat(MuteEstimate.of(List.of(older, failing, replica(SAMPLE, checks()))))
                .containsExactly(new MuteEstimate("m", 500, 500, true, 1, false));
    }

    private static MuteChecks checks(MuteChecks.Problem... problems) {
        return new MuteChecks(true, List.of(problems), List.of(), List.of());
    }

    private static Replica replica(Map<String, SampleSums> samples, MuteChecks checks) {
        return new Replica("", "", "", "", 0, "enforce", true, true, 0, false, 0, 0, Traffic.NONE, samples, checks);
    }
}
