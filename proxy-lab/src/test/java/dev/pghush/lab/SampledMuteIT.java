package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.MuteEstimate;
import dev.pghush.server.report.Offenders;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A mute that leaves some sessions to the proxy, against the server's own muting. */
class SampledMuteIT extends Rig {
    private static final String AVOIDED = "pghush_mute_avoided_bytes_total";
    private static final String EVERY_LEVEL =
            "do $$ begin raise debug 'd'; raise log 'l'; raise info 'i'; raise notice 'n'; raise warning 'w'; end $$";

    @Test
    void aSampledClientReadsWhatAMutedOneDoes() throws Exception {
        Hush proxy = proxy("mutes = [{ name = links, sample = 2 }]");
        Wire sampled = login(proxy.port());
        Wire muted = login(proxy.port());
        assertThat(value(sampled.query("show client_min_messages")) + " "
                        + value(muted.query("show client_min_messages")))
                .isEqualTo("notice warning");
        for (String sql : List.of(
                "select flood(1000)",
                "select flood_then_fail(500)",
                "set client_min_messages = debug1",
                "RESET Client_Min_Messages",
                "select set_config('client_min_messages', 'notice', false)",
                "discard all",
                "begin; set local client_min_messages = notice",
                "commit",
                "set client_min_messages to 'error'",
                "set client_min_messages to default")) {
            for (String each : List.of(sql, EVERY_LEVEL)) {
                assertThat(sampled.query(each)).as("%s after %s", each, sql).isEqualTo(muted.query(each));
            }
        }
        assertThat(proxy.admin().metric("pghush_sessions_muted_total")).isOne();
    }

    @Test
    void onLinksThatDifferTenfoldTheEstimateIsWithinItsErrorAndStaysOutOfTheBooks() throws Exception {
        String settings = "mutes = [{ name = links, match.user = postgres, sample = 3 }]";
        Hush proxy = proxy(settings);
        Wire direct = login(POSTGRES.port());
        long[] bytes = {
            direct.send(Frame.query("select flood(200)")).weigh('N'),
            direct.send(Frame.query("select flood(20)")).weigh('N')
        };
        long dropped = 0;
        long avoided = 0;
        for (int link = 0; link < 240; link++) {
            try (Wire session = Wire.login(proxy.port())) {
                String sql = "select current_setting('client_min_messages'), flood(" + (link % 3 == 0 ? 200 : 20) + ")";
                List<Frame> answer = session.query(sql);
                assertThat(notices(answer)).isEmpty();
                long raised = bytes[Math.min(1, link % 3)];
                dropped += value(answer).startsWith("notice") ? raised : 0;
                avoided += value(answer).startsWith("warning") ? raised : 0;
            }
            if (link == 30) {
                assertThat(pghush("top", "--admin", proxy.admin().address()).out())
                        .contains("Mute \"links\"", "an estimate", "too small");
                proxy.reconfigure(settings + ", cost.per-gb = 1");
            }
        }
        Admin admin = proxy.admin();
        assertThat(admin.metric("pghush_notices_suppressed_bytes_total", "rule=\"links\""))
                .isEqualTo(dropped)
                .isEqualTo(admin.metric("pghush_notices_received_bytes_total"));
        MuteEstimate estimate =
                admin.get("/api/offenders", Offenders.class).muteEstimates().get(0);
        assertThat(estimate.sampledSessions()).isEqualTo(80);
        assertThat(estimate.tooSmall()).isFalse();
        // The proxy draws at random, so this allows twice the error. SamplerTest holds the error itself, on a seed.
        assertThat(estimate.avoidedBytes())
                .isCloseTo(avoided, within(2 * estimate.errorBytes()))
                .isEqualTo(admin.metric(AVOIDED, "mute=\"links\""));
        assertThat(estimate.errorBytes()).isLessThan(estimate.avoidedBytes() * 6 / 10);
    }

    @Test
    void theFirstSessionAloneGivesTheEstimateForLinksThatAreAlike() throws Exception {
        Hush proxy = proxy("mutes = [{ name = links, sample = 25 }]");
        long bytes =
                login(POSTGRES.port()).send(Frame.query("select flood(600)")).weigh('N');
        login(proxy.port(), "options", "-c client_min_messages=error").query("select flood(600)");
        for (int link = 0; link < 5; link++) {
            login(proxy.port()).query("select flood(600)");
        }
        assertThat(proxy.admin().metric(AVOIDED)).isEqualTo(4 * bytes);
    }
}
