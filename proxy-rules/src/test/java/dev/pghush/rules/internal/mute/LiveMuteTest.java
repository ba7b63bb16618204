package dev.pghush.rules.internal.mute;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.mute.SampleRole;
import dev.pghush.core.policy.Severity;
import dev.pghush.rules.Mute;
import dev.pghush.rules.internal.mute.LiveMute.Problem;
import dev.pghush.rules.match.Match;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class LiveMuteTest {
    private final Pooler pooler = new Pooler();
    private final LiveMute mute =
            new LiveMute(new Mute("m", new Match(new TreeMap<>()), Severity.WARNING, 2), pooler, new Random(1));

    @Test
    void theCounterWaitsWhileTheEstimateIsBelowIt() {
        SampleRole sampled = mute.joinSample().orElseThrow();
        mute.joinSample().orElseThrow().answered(0);
        sampled.answered(100);
        assertThat(mute.risingEstimate()).contains(100L);
        sampled.answered(0);
        assertThat(mute.sums().map(SampleSums::estimate)).contains(50L);
        assertThat(mute.risingEstimate()).contains(100L);
    }

    @Test
    void behindAPoolerOnlyALargeSampleProvesASaving() {
        pooler.gavePid(1 << 30);
        sessions(20);
        assertThat(mute.problem()).contains(Problem.UNPROVEN);
        assertThat(mute.risingEstimate()).contains(0L);
        sessions(80);
        assertThat(mute.problem()).isEmpty();
        assertThat(mute.risingEstimate()).contains(50 * 100L);
    }

    @Test
    void aSmallLeakIsTakenOffTheEstimateAndALargeOneEndsIt() {
        pooler.gavePid(4711);
        sessions(100);
        mute.leaked(300);
        assertThat(mute.sums().map(SampleSums::estimate)).contains(50 * 100L - 300);
        mute.leaked(300);
        assertThat(mute.sums()).isEmpty();
        assertThat(mute.problem()).contains(Problem.OVERRIDDEN);
    }

    private void sessions(int count) {
        for (int i = 0; i < count; i++) {
            SampleRole session = mute.joinSample().orElseThrow();
            session.answered(session.sampled() ? 100 : 0);
        }
    }
}
