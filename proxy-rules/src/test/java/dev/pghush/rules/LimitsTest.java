package dev.pghush.rules;

import static dev.pghush.rules.Rules.engine;
import static dev.pghush.rules.Rules.notice;
import static dev.pghush.rules.Rules.only;
import static dev.pghush.rules.Rules.passes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import dev.pghush.rules.syntax.Rate;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class LimitsTest {
    private static final long SECOND = 1_000_000_000;

    @Property(seed = "1", tries = 300)
    void noSpanOfTimePassesMoreThanBurstPlusRate(
            @ForAll @IntRange(min = 1, max = 5000) int perSecond,
            @ForAll @IntRange(min = 1, max = 500) int burst,
            @ForAll boolean inBytes,
            @ForAll Scope per,
            @ForAll long seed) {
        Random random = new Random(seed);
        Example session = notice("u", "m", 1);
        SessionPolicy policy = engine(
                        only(new Action.RateLimit(new Rate(perSecond, inBytes, Duration.ofSeconds(1)), burst, per)), 5)
                .open(session);
        // An ideal bucket that is full at the start must never run dry.
        double bucket = burst;
        long now = random.nextLong() / 2;
        int passed = 0;
        for (int i = 0; i < 500; i++) {
            long step = random.nextInt(10) == 0 ? random.nextLong(SECOND) : random.nextLong(1000);
            now += step;
            bucket = Math.min(burst, bucket + (double) perSecond * step / SECOND);
            int bytes = 1 + random.nextInt(burst);
            if (policy.judge(notice("u", "m", bytes), now).suppression() == null) {
                bucket -= inBytes ? bytes : 1;
                passed++;
            }
            assertThat(bucket).isGreaterThan(-1e-6);
        }
        assertThat(passed).isPositive();
    }

    @Property(seed = "2", tries = 20)
    void threadsAndReloadsTogetherPassNoMoreThanBurstPlusRate(
            @ForAll @IntRange(min = 1, max = 2000) int perSecond, @ForAll @IntRange(min = 1, max = 300) int burst) {
        Action limit = new Action.RateLimit(new Rate(perSecond, false, Duration.ofSeconds(1)), burst, Scope.USER);
        RuleEngine engine = engine(only(limit), 5);
        AtomicLong clock = new AtomicLong();
        long passed = inThreads(thread -> {
            Example notice = notice("u", "m", 1);
            SessionPolicy policy = engine.open(notice);
            return IntStream.range(0, 20_000)
                    .filter(i -> {
                        if (i % 500 == 0) {
                            engine.load(only(limit));
                        }
                        return policy.judge(notice, clock.addAndGet(10_000)).suppression() == null;
                    })
                    .count();
        });
        assertThat(passed).isBetween((long) burst, burst + perSecond * clock.get() / SECOND);
    }

    @Test
    void threadsShareAQuotaAndADedupeExactly() {
        for (Action action : List.of(
                new Action.First(700, Scope.GLOBAL),
                new Action.Dedupe(Action.Dedupe.By.TEXT, Duration.ofHours(1), Scope.DATABASE))) {
            RuleEngine engine = engine(only(action), 1000);
            assertThat(inThreads(thread -> IntStream.range(0, 700)
                            .filter(i -> passes(engine, notice("u" + thread, "m" + i, 1), 0))
                            .count()))
                    .isEqualTo(700);
        }
    }

    @Test
    void keysPastTheLimitShareOneLimiterUntilOldOnesExpire() {
        RuleEngine engine = engine(only(new Action.RateLimit(Rate.parse("1/s"), 1, Scope.USER)), 3);
        assertThat(IntStream.range(0, 1000).filter(i -> passes(engine, notice("u" + i, "m", 1), 0)))
                .containsExactly(0, 1, 2, 3);
        assertThat(IntStream.range(10, 1000).filter(i -> passes(engine, notice("u" + i, "m", 1), 60 * SECOND)))
                .containsExactly(10, 11, 12, 13);
    }

    @Test
    void dedupeForgetsItsOldestAndStartsAnewAfterTheWindow() {
        RuleEngine engine =
                engine(only(new Action.Dedupe(Action.Dedupe.By.TEMPLATE, Duration.ofSeconds(1), Scope.GLOBAL)), 2);
        assertThat(Stream.of("a 1", "a 2", "b", "c", "b", "a 3")
                        .filter(text -> passes(engine, notice("u", text, 1), 0)))
                .containsExactly("a 1", "b", "c", "a 3");
        assertThat(passes(engine, notice("u", "c", 1), SECOND - 1)).isFalse();
        assertThat(passes(engine, notice("u", "c", 1), SECOND)).isTrue();
    }

    @Test
    void aReloadKeepsAnUnchangedLimiterAndRenewsAChangedOne() {
        RuleEngine engine = engine(only(new Action.First(1, Scope.SESSION)), 1);
        Example notice = notice("u", "m", 1);
        SessionPolicy session = engine.open(notice);
        assertThat(session.judge(notice, 0)).isEqualTo(Verdict.PASS);
        engine.load(only(new Action.First(1, Scope.SESSION)));
        assertThat(session.judge(notice, 0).suppression()).isNotNull();
        engine.load(only(new Action.First(2, Scope.SESSION)));
        assertThat(session.judge(notice, 0)).isEqualTo(Verdict.PASS);
    }

    @Property(seed = "3", tries = 200)
    void observeModeCountsExactlyWhatEnforceSuppresses(@ForAll long seed) {
        Random random = new Random(seed);
        List<Action> actions = List.of(
                new Action.Pass(),
                new Action.Drop(),
                new Action.Sample(3),
                new Action.First(9, Scope.USER),
                new Action.RateLimit(Rate.parse("5/s"), 2, Scope.SESSION),
                new Action.Dedupe(Action.Dedupe.By.TEXT, Duration.ofSeconds(1), Scope.SESSION));
        List<Rule> rules = IntStream.range(0, 4)
                .mapToObj(i -> Rules.rule(
                        "r" + i, actions.get(random.nextInt(actions.size())), Mode.ENFORCE, random.nextBoolean()))
                .toList();
        SessionPolicy enforcing = engine(Rules.set(Mode.ENFORCE, rules), 10).open(notice("u", "", 1));
        SessionPolicy observing = engine(Rules.set(Mode.OBSERVE, rules), 10).open(notice("u", "", 1));
        for (long now = 0; now < 5 * SECOND; now += SECOND / 20) {
            Example notice = notice("u", "m" + random.nextInt(5), 1);
            Suppression enforced = enforcing.judge(notice, now).suppression();
            assertThat(observing.judge(notice, now))
                    .isEqualTo(new Verdict(null, enforced == null ? null : enforced.rule(), List.of()));
        }
    }

    @Test
    void anObservingRuleCountsOnceAndHidesNothingFromLaterRules() {
        List<Rule> rules = List.of(
                Rules.rule("first", new Action.Drop(), Mode.OBSERVE, false),
                Rules.rule("second", new Action.Drop(), Mode.OBSERVE, false),
                Rules.rule("real", new Action.Drop(), Mode.ENFORCE, false));
        Example notice = notice("u", "m", 1);
        Verdict verdict = engine(Rules.set(Mode.ENFORCE, rules), 1).open(notice).judge(notice, 0);
        assertThat(verdict.suppressibleBy()).isEqualTo("first");
        assertThat(verdict.suppression().rule()).isEqualTo("real");
    }

    private static long inThreads(IntToLongFunction work) {
        return IntStream.range(0, 4)
                .mapToObj(thread ->
                        CompletableFuture.supplyAsync(() -> work.applyAsLong(thread), task -> new Thread(task).start()))
                .toList()
                .stream()
                .mapToLong(CompletableFuture::join)
                .sum();
    }
}
