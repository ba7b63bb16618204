package dev.pghush.rules;

import static dev.pghush.rules.Rules.notice;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import dev.pghush.rules.match.Match;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the engine and its watchers keep. */
class HeapTest {
    private static final Example SHORT = notice("u", "m", 100);

    @Test
    void aSessionThatUsedOneLimitIsSmallUnderAThousandRules() {
        assertThat(bytesForEachSession(engine(many(1000, new Action.First(5, Scope.SESSION), false))))
                .isLessThan(640);
    }

    @Test
    void aSessionThatUsedEveryLimitIsWithinTheEstimate() {
        RuleEngine engine = engine(many(130, new Action.First(5, Scope.SESSION), true));
        assertThat(bytesForEachSession(engine)).isBetween(engine.sessionBytes() / 2L, (long) engine.sessionBytes());
    }

    @Test
    void anIdleSessionKeepsNeitherItsNoticeNorOldRules() {
        RuleEngine engine = engine(loggedDrop());
        SessionPolicy idle = engine.open(SHORT);
        Example large = inFunction("x".repeat(70_000));
        settle(idle, large);
        List<WeakReference<Object>> gone = List.of(
                new WeakReference<>(large.text(Field.CONTEXT)),
                new WeakReference<>(engine.rules().rules().get(0)));
        large = inFunction("y");
        settle(engine.open(SHORT), large);
        engine.load(loggedDrop());
        try {
            System.gc();
            assertThat(gone).allMatch(reference -> reference.refersTo(null));
        } finally {
            Reference.reachabilityFence(idle);
        }
    }

    @Test
    void aTableOfKeysShrinksWhenMoreRulesComeToShareTheHeap() {
        Action dedupe = new Action.Dedupe(Action.Dedupe.By.TEXT, Duration.ofHours(1), Scope.GLOBAL);
        int kinds = (int) (HeapShares.KEYS / 1000 / 100);
        RuleEngine engine = Rules.engine(many(1, dedupe, false), kinds);
        IntStream.range(0, kinds).forEach(i -> Rules.passes(engine, notice("u", "m" + i, 1), 0));
        assertThat(Rules.passes(engine, notice("u", "m0", 1), 0)).isFalse();
        engine.load(many(1000, dedupe, false));
        assertThat(Rules.passes(engine, notice("u", "m" + (kinds - 1), 1), 0)).isFalse();
        assertThat(Rules.passes(engine, notice("u", "m0", 1), 0)).isTrue();
    }

    @Test
    void manyRulesDivideTheRoomForSharedLimits() {
        int users = (int) (HeapShares.KEYS / 1000 / 100);
        RuleEngine engine = Rules.engine(many(1000, new Action.First(1, Scope.USER), false), users);
        assertThat(IntStream.range(0, users).filter(i -> Rules.passes(engine, notice("u" + i, "m", 1), 0)))
                .hasSizeBetween(users / 4, users / 2);
    }

    private static long bytesForEachSession(RuleEngine engine) {
        // This fills the tables of fixed size that all sessions of a thread share.
        IntStream.range(0, 30_000).forEach(i -> settle(engine.open(SHORT), SHORT));
        SessionPolicy[] sessions = new SessionPolicy[3600];
        long before = usedHeap();
        for (int i = 0; i < sessions.length; i++) {
            sessions[i] = engine.open(SHORT);
            settle(sessions[i], SHORT);
        }
        try {
            return (usedHeap() - before) / sessions.length;
        } finally {
            Reference.reachabilityFence(sessions);
        }
    }

    private static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static void settle(SessionPolicy session, Example notice) {
        session.settled(notice, session.judge(notice, 0), 0, 0, 0);
    }

    private static Example inFunction(String rest) {
        Map<Field, String> texts = Map.of(Field.CONTEXT, "PL/pgSQL function f() line 1 at RAISE\n" + rest);
        return new Example(SHORT.severity(), SHORT.source(), texts, SHORT.phase(), SHORT.identity(), 100);
    }

    private static RuleSet loggedDrop() {
        Match all = new Match(new TreeMap<>());
        return Rules.set(
                Mode.ENFORCE,
                List.of(new Rule(
                        "r", all, new Action.Drop(), Mode.ENFORCE, false, false, Set.of(), Rule.WHOLE, 0, true, true)));
    }

    private static RuleSet many(int count, Action action, boolean continues) {
        return Rules.set(
                Mode.ENFORCE,
                IntStream.range(0, count)
                        .mapToObj(i -> Rules.rule("r" + i, action, Mode.ENFORCE, continues))
                        .toList());
    }

    private static RuleEngine engine(RuleSet rules) {
        Books books = new Books();
        return new RuleEngine(rules, 10, books, List.of(new Attribution(List.of(), books, 10), new Tail()));
    }
}
