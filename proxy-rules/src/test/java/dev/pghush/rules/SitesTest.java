package dev.pghush.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Scope;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Limits that look at sites. */
class SitesTest {
    private static final SessionIdentity WHO = Rules.notice("u", "", 1).identity();
    private static final Action TEN_EACH = new Action.First(10, Scope.SESSION, true, 0);

    @Test
    void eachLineAndEachCallerOfAHelperHasItsOwnLimit() {
        Session session = new Session(TEN_EACH);
        for (String context : List.of(
                frame("a", 3),
                frame("a", 4),
                frame("billing.a", 3),
                frame("a", 3).replace("integer", "text"),
                frame("log", 2) + "\n" + frame("a", 3),
                frame("log", 2) + "\n" + frame("a", 4),
                frame("write", 1) + "\n" + frame("log", 2) + "\n" + frame("a", 3),
                frame("write", 1) + "\n" + frame("log", 2) + "\n" + frame("a", 4))) {
            assertThat(session.passing(50, i -> raise("m", context)))
                    .as(context)
                    .isEqualTo(10);
        }
    }

    @Test
    void dynamicSqlCopiedRowsAndRecursionMakeNoNewSites() {
        for (IntFunction<String> context : List.<IntFunction<String>>of(
                i -> frame("f", 1) + "\nSQL statement \"select f('" + i + "\"')\nfrom t" + i + "\"\n" + frame("g", 2),
                i -> frame("pg_temp_" + i + ".f", 1),
                i -> frame("trg", 1) + "\nCOPY t, line " + i + ": \"" + i + "\"",
                i -> frame("f", 1) + ("\n" + frame("f", 5 + i % 2)).repeat(i))) {
            assertThat(new Session(TEN_EACH).passing(50, i -> raise("m", context.apply(i))))
                    .isEqualTo(10);
        }
    }

    @Test
    void theServersNoticesGoByTheirPlaceInItsSourceAndTheirSqlState() {
        Session session = new Session(TEN_EACH);
        assertThat(session.passing(
                        400,
                        i -> new Example(
                                Severity.NOTICE,
                                Source.SERVER,
                                Map.of(
                                        Field.MESSAGE,
                                        "t" + i,
                                        Field.FILE,
                                        "a.c",
                                        Field.LINE,
                                        "" + i % 2,
                                        Field.SQLSTATE,
                                        "4200" + i % 4 / 2),
                                Phase.STATEMENT,
                                WHO,
                                100)))
                .isEqualTo(40);
    }

    @Test
    void aLoopOverEndlessFunctionsIsStillCut() {
        assertThat(new Session(TEN_EACH).passing(100_000, i -> raise("m", frame("tenant" + i + ".f", 1))))
                .isEqualTo(256 + 10);
    }

    @Test
    void spareNoticesPassInEachStatementAndCountAgainstTheLimit() {
        for (boolean eachSite : List.of(true, false)) {
            Session session = new Session(new Action.First(10, Scope.SESSION, eachSite, 3));
            assertThat(session.passing(2, i -> raise("m", frame("a", 1)))).isEqualTo(2);
            assertThat(session.passing(50, i -> raise("m", frame("a", 1)))).isEqualTo(8);
            assertThat(session.passing(50, i -> raise("m", frame("a", 1)))).isEqualTo(3);
            assertThat(session.passing(50, i -> raise("m", frame("a", 2)))).isEqualTo(eachSite ? 10 : 3);
        }
    }

    @Test
    void aResultOnTheLineOfItsLoopArrivesButAVaryingFirstWordGainsNothing() {
        Action action = new Action.First(10, Scope.STATEMENT, true, 3);
        assertThat(new Session(action)
                        .passing(
                                100,
                                i -> raise(
                                        i == 0 ? "Starting" : i < 99 ? i + " rows done" : "3 are wrong",
                                        frame("a", 1))))
                .isEqualTo(11);
        assertThat(new Session(action).passing(100, i -> raise("x".repeat(i % 7) + " ran", frame("a", 1))))
                .isEqualTo(10);
    }

    @Test
    void sessionsShareALimitForEachSiteWithinTheirScope() {
        RuleEngine engine = Rules.engine(Rules.only(new Action.First(10, Scope.USER, true, 0)), 100);
        assertThat(new Session(engine).passing(7, i -> raise("m", frame("a", 1))))
                .isEqualTo(7);
        assertThat(new Session(engine).passing(7, i -> raise("m", frame("a", 1))))
                .isEqualTo(3);
        assertThat(new Session(engine).passing(7, i -> raise("m", frame("a", 2))))
                .isEqualTo(7);
    }

    @Test
    void dedupeBySiteIgnoresTheText() {
        Session session = new Session(new Action.Dedupe(Action.Dedupe.By.SITE, Duration.ofMinutes(1), Scope.SESSION));
        assertThat(session.passing(90, i -> raise("x".repeat(i), frame("a", 1 + i % 3))))
                .isEqualTo(3);
    }

    @Test
    void findingASiteAllocatesNothing() {
        Example[] notices = IntStream.range(0, 1000)
                .mapToObj(i -> raise("m", frame("s.f", 1) + "\nSQL statement \"" + i + "\"\n" + frame("g", 2)))
                .toArray(Example[]::new);
        Sites sites = new Sites(List.of());
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long site = sites.withCallers(notices[0], notices[0]);
        long before = threads.getCurrentThreadAllocatedBytes();
        int others = 0;
        for (Example notice : notices) {
            others += sites.withCallers(notice, notice) == site ? 0 : 1;
        }
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(notices.length);
        assertThat(others).isZero();
    }

    private static String frame(String function, int line) {
        return "PL/pgSQL function " + function + "(integer) line " + line + " at RAISE";
    }

    private static Example raise(String message, String context) {
        return new Example(
                Severity.NOTICE,
                Source.RAISE,
                Map.of(Field.MESSAGE, message, Field.CONTEXT, context),
                Phase.STATEMENT,
                WHO,
                100);
    }

    private static final class Session implements SessionView {
        private final SessionPolicy policy;
        private long statement;

        Session(Action action) {
            this(Rules.engine(Rules.only(action), 100));
        }

        Session(RuleEngine engine) {
            policy = engine.open(this);
        }

        /** How many notices of a new statement pass. */
        long passing(int count, IntFunction<Example> notice) {
            statement++;
            return IntStream.range(0, count)
                    .filter(i -> policy.judge(notice.apply(i), 0).suppression() == null)
                    .count();
        }

        @Override
        public SessionIdentity identity() {
            return WHO;
        }

        @Override
        public boolean authenticated() {
            return true;
        }

        @Override
        public Phase phase() {
            return Phase.STATEMENT;
        }

        @Override
        public long statementNumber() {
            return statement;
        }

        @Override
        public String statement() {
            return null;
        }
    }
}
