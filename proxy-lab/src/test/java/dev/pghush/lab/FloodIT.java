package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FloodIT extends Rig {
    @Test
    void aDroppedFloodIsCountedToTheByte() throws Exception {
        long direct =
                login(POSTGRES.port()).send(Frame.query("select flood(100000)")).weigh('N');
        Hush proxy = proxy("rules = [{ name = all, action = drop, summary = false }]");
        List<Frame> answer = login(proxy.port()).query("select flood(100000)");
        assertThat(notices(answer)).isEmpty();
        assertThat(value(answer)).isEqualTo("100000");
        String[] labels = {"rule=\"all\"", "severity=\"notice\"", "database=\"postgres\"", "user=\"postgres\""};
        assertThat(proxy.admin().metric("pghush_notices_suppressed_total", labels))
                .isEqualTo(100_000);
        assertThat(proxy.admin().metric("pghush_notices_suppressed_bytes_total", labels))
                .isEqualTo(direct);
        assertThat(proxy.admin().metric("pghush_upstream_received_bytes_total", "kind=\"notice\""))
                .isEqualTo(direct);
        assertThat(proxy.admin()
                        .metric("pghush_function_notices_bytes_total", "function=\"flood\"", "outcome=\"suppressed\""))
                .isEqualTo(direct);
        assertThat(proxy.admin().metric("pghush_downstream_sent_bytes_total"))
                .isEqualTo(proxy.admin().metric("pghush_upstream_received_bytes_total") - direct);
    }

    @Test
    void aRateLimitDeliversTheBurstInOrderAndThenOneExactSummary() throws Exception {
        List<String> notices = notices(session("{ name = limit, action = rate-limit, rate = \"10/s\", burst = 100 }")
                .query("select flood(50000)"));
        assertThat(notices)
                .startsWith(IntStream.rangeClosed(1, 100).mapToObj(Rig::row).toArray(String[]::new))
                .hasSizeLessThan(250);
        assertThat(notices).filteredOn(text -> text.startsWith("pghush:")).hasSize(1);
        assertThat(notices)
                .last()
                .asString()
                .matches("pghush: suppressed " + (50_001 - notices.size())
                        + " notices \\(\\d\\.\\d MB\\) by rule \"limit\"");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rules = []",
                "mode = observe",
                "mode = observe, mutes = [{ name = m }], rules = [{ name = r, action = first, count = 9, strip = context, replay-before-error = 3 }]"
            })
    void withoutRulesAndInObserveModeTheClientGetsWhatTheServerSent(String settings) throws Exception {
        String sql = "select flood(3000); select say('warning', 'w', 900); select flood_then_fail(5)";
        Hush proxy = proxy(settings);
        assertThat(login(proxy.port()).query(sql))
                .isEqualTo(login(POSTGRES.port()).query(sql));
        assertThat(proxy.admin().soFar("pghush_notices_suppressed_bytes_total")).isZero();
        assertThat(proxy.admin().soFar("pghush_notices_suppressible_total") > 2000)
                .isEqualTo(settings.contains("observe"));
    }

    @Test
    void theServersOwnWarningsPassUnlessARuleAsksForThem() throws Exception {
        Wire plain = session("{ name = all, action = drop, summary = false }");
        assertThat(notices(plain.query("commit"))).containsExactly("there is no transaction in progress");
        assertThat(notices(plain.query("do $$ begin raise warning 'no crash' using errcode = '57P02'; end $$")))
                .isEmpty();
        assertThat(notices(session("{ name = all, action = drop, summary = false, include-server-warnings = true }")
                        .query("commit")))
                .isEmpty();
    }

    @Test
    void theApplicationFollowsSet() throws Exception {
        Wire client = session("{ name = quiet, match.application = \"quiet*\", action = drop, summary = false }");
        assertThat(notices(client.query("select flood(2)"))).hasSize(2);
        client.query("set application_name = quiet_job");
        assertThat(notices(client.query("select flood(2)"))).isEmpty();
    }

    @Test
    void trimsAddUpAndEachRuleIsChargedItsBytes() throws Exception {
        Hush proxy = proxy("""
                rules = [
                  { name = bare, action = pass, continue = true, strip = [context, detail, hint, location] }
                  { name = short, match.detail = some, action = pass, truncate = 20B } ]""");
        Frame trimmed = login(proxy.port())
                .query("select say('warning', repeat('x', 500))")
                .get(1);
        assertThat(trimmed.body()).isEqualTo("SWARNING\0VWARNING\0C01000\0M" + "x".repeat(17) + "...\0\0");
        assertThat(proxy.admin().metric("pghush_notices_suppressed_bytes_total", "rule=\"short\""))
                .isEqualTo(480);
        assertThat(proxy.admin().metric("pghush_notices_suppressed_total")).isZero();
    }

    @Test
    void sampleAndByteLimitsLetThroughWhatTheySay() throws Exception {
        assertThat(notices(session("{ name = s, action = sample, one-in = 4, summary = false }")
                        .query("select flood(10)")))
                .containsExactly(row(1), row(5), row(9));
        assertThat(session("{ name = b, action = rate-limit, rate = \"1kB/h\", burst = 2kB, summary = false }")
                        .send(Frame.query("select flood(99)"))
                        .weigh('N'))
                .isBetween(1850L, 2048L);
    }

    @Test
    void logSendsWhatIsSuppressedToTheLogAtABoundedRate() throws Exception {
        session("{ name = logged, action = drop, log = true }").query("select flood(20000)");
        assertThat(log().lines().filter(line -> line.startsWith("Suppressed by rule \"logged\"")))
                .hasSizeBetween(100, 400)
                .first()
                .asString()
                .endsWith("NOTICE: " + row(1));
    }

    @Test
    void aMuteStopsNoticesAtTheServerUnlessTheClientChoseALevel() throws Exception {
        Hush proxy = proxy("mutes = [{ name = m, match.application = etl, level = warning }]");
        assertThat(notices(login(proxy.port(), "application_name", "etl")
                        .query("select flood(5), say('info', 'still here')")))
                .containsExactly("still here");
        assertThat(notices(login(proxy.port(), "application_name", "etl", "options", "-c client_min_messages=notice")
                        .query("select flood(5)")))
                .hasSize(5);
        assertThat(notices(login(proxy.port()).query("select flood(5)"))).hasSize(5);
        assertThat(proxy.admin().metric("pghush_sessions_muted_total")).isOne();
    }
}
