package dev.pghush.rules;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.internal.tally.SiteDetails;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteTallies;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What attribution keeps of a site beyond its counts. */
class DetailsTest {
    private static final Example PLAIN = Rules.notice("u", "m", 100);

    private final SiteTallies tallies = new SiteTallies(List.of(), 10, 1);
    private final Watcher.SessionWatcher watcher = tallies.watcher(new Books()).open(PLAIN);

    @Test
    void theHistoryHasEachStepsBytesAndForgetsWhatIsOlder() {
        for (int second : new int[] {-7, 1, 4, 11}) {
            send(PLAIN, SECONDS.toNanos(second));
        }
        assertThat(details(SECONDS.toNanos(16)).history()).startsWith(0L, 100L, 0L, 200L, 0L, 100L, 0L);

        // The ring has come round: this step takes the place of the one that had 200 bytes.
        send(PLAIN, SECONDS.toNanos(600));
        assertThat(details(SECONDS.toNanos(600)).history())
                .hasSize(SiteDetails.STEPS)
                .startsWith(100L, 0L)
                .endsWith(0L, 100L, 0L);
        assertThat(details(SECONDS.toNanos(1300)).history()).containsOnly(0L);
    }

    @Test
    void whatIsCutNowForgetsWhatWasCutTwoSecondsAgo() {
        for (int millis = 0; millis < 62_000; millis += 100) {
            boolean enforced = millis >= 60_000;
            watcher.settled(PLAIN, Verdict.PASS, enforced ? 100 : 0, enforced ? 0 : 100, MILLISECONDS.toNanos(millis));
        }
        SiteRow.Counts counts = row(SECONDS.toNanos(62)).counts();
        assertThat(counts.recentSuppressedBytesPerSecond()).isCloseTo(1000, within(1.0));
        assertThat(counts.recentSuppressibleBytesPerSecond()).isZero();
    }

    @Test
    void aNoticeIsCopiedOnlyNowAndThen() {
        for (int second = 0; second < 9; second++) {
            send(notice("f", "g", "row " + second), SECONDS.toNanos(second));
        }
        assertThat(details(0).recent().get(0).message()).isEqualTo("row 5");
    }

    @Test
    void eachCallerIsKeptOnceAndThoseBeyondTheLimitAreAdmitted() {
        IntStream.range(0, 300).forEach(i -> send(notice("f", "g" + i % 2, "m"), 0));
        assertThat(details(0).calls())
                .extracting(SiteDetails.Call::callers)
                .containsExactly(List.of("g0:2"), List.of("g1:2"));
        assertThat(details(0).moreCalls()).isFalse();

        IntStream.range(0, 300).forEach(i -> send(notice("f", "g" + i, "m"), 0));
        assertThat(details(0).calls()).hasSizeLessThan(10);
        assertThat(details(0).moreCalls()).isTrue();
    }

    private void send(Example notice, long now) {
        watcher.settled(notice, Verdict.PASS, 0, 0, now);
    }

    private SiteDetails details(long now) {
        return tallies.details(row(now).site().id(), route -> Optional.empty(), new Moment(now, Instant.EPOCH), "here");
    }

    private SiteRow row(long now) {
        return tallies.ranking(new Moment(now, Instant.EPOCH), Duration.ZERO)
                .rows()
                .get(0);
    }

    private static Example notice(String function, String caller, String message) {
        String context = "PL/pgSQL function %s() line 1 at RAISE\nPL/pgSQL function %s() line 2 at assignment"
                .formatted(function, caller);
        Map<Field, String> texts = Map.of(Field.MESSAGE, message, Field.CONTEXT, context);
        return new Example(PLAIN.severity(), PLAIN.source(), texts, PLAIN.phase(), PLAIN.identity(), 100);
    }
}
