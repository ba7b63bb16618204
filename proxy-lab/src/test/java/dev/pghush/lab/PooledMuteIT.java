package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.MuteChecks;
import dev.pghush.server.report.Offenders;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Mutes where a pooler stands between the proxy and the server. */
@Tag("any-server")
class PooledMuteIT extends Rig {
    /** It raises a notice whatever the session's level is. */
    static final String LOUD = """
            create function pg_temp.loud() returns void language plpgsql set client_min_messages = notice
            as $$ begin raise notice 'n'; end $$;
            select pg_temp.loud()""";

    private static final String SAMPLED = "rules = [], mutes = [{ name = m, sample = 25 }]\n";
    private static final String UNSAMPLED = "rules = [], mutes = [{ name = m }]\n";
    private static final String IGNORING = "ignore_startup_parameters = options\n";

    @Tag("clients")
    @ParameterizedTest
    @CsvSource({"session, true", "transaction, true", "session, false", "transaction, false"})
    void aMuteThatPgBouncerIgnoresIsFoundOutAndClaimsNothing(String mode, boolean sampled) throws Exception {
        Hush proxy = proxy(pgbouncer(mode, IGNORING), sampled ? SAMPLED : UNSAMPLED);
        List<Wire> clients = List.of(login(proxy.port()), login(proxy.port()), login(proxy.port()));
        for (Wire client : clients) {
            client.query("select flood(100)");
        }

        assertSaysOnly(proxy, "ignored", "Mute \"m\" does not hold", "ALTER ROLE");
        assertThat(log()).containsOnlyOnce("Mute \"m\" does not hold");
        assertThat(notices(clients.get(0).query("select flood(3)")))
                .as("in the sample")
                .hasSize(3);
        long muted = proxy.admin().metric("pghush_sessions_muted_total");
        login(proxy.port());
        assertThat(proxy.admin().metric("pghush_sessions_muted_total")).isEqualTo(muted);
    }

    @Test
    @Tag("clients")
    void mutedSessionsThatHaveRaisedNothingProveNoSaving() throws Exception {
        Hush proxy = proxy(pgbouncer("transaction", IGNORING), SAMPLED);
        login(proxy.port()).query("select flood(100)");
        login(proxy.port()).query("select 1");
        login(proxy.port()).query("select 1");
        assertSaysOnly(proxy, "unproven", "Mute \"m\" is unproven");
    }

    @Tag("clients")
    @ParameterizedTest
    @ValueSource(strings = {"session", "transaction"})
    void aMuteThatPgBouncerRefusesCostsNoLogin(String mode) throws Exception {
        Hush proxy = proxy(pgbouncer(mode, ""), SAMPLED);
        Wire sampled = login(proxy.port());
        for (Wire client : List.of(login(proxy.port()), login(proxy.port()), sampled)) {
            assertThat(notices(client.query("select flood(3)"))).hasSize(3);
        }
        assertSaysOnly(proxy, "refused", "the upstream refuses it");
        assertThat(log()).containsOnlyOnce("a mute cannot work there");
        assertThat(proxy.admin().metric("pghush_sessions_muted_total")).isZero();
    }

    @Test
    @Tag("clients")
    void aMuteStaysOffASharedConnectionAndTheCureThatIsPrintedWorks() throws Exception {
        POSTGRES.sql("create database cured; alter role postgres in database cured set client_min_messages = warning");
        int pooler = pgbouncer("transaction", IGNORING + "default_pool_size = 1");
        Hush proxy = proxy(pooler, UNSAMPLED);
        String raise = "do $$ begin raise notice 'n'; end $$";
        assertThat(notices(login(proxy.port(), "database", "cured").query(raise)))
                .isEmpty();
        assertThat(problems(proxy)).isEmpty();

        Wire other = login(pooler);
        assertThat(pid(login(proxy.port()))).isEqualTo(pid(other));
        assertThat(notices(other.query(raise))).containsExactly("n");
    }

    @Tag("clients")
    @ParameterizedTest
    @ValueSource(strings = {"session", "transaction"})
    void theSessionsOwnSwitchPassesPgBouncer(String mode) throws Exception {
        Hush proxy = proxy(pgbouncer(mode, ""), DROP_ALL + "\nmutes = [{ name = m }], summary.enabled = false");
        for (Wire client : List.of(
                login(proxy.port(), "options", "-c pghush.mode=observe"), login(proxy.port(), "pghush.mode", "off"))) {
            assertThat(notices(client.query("select flood(3)"))).hasSize(3);
        }
        assertThat(notices(
                        login(proxy.port(), "options", "--pghush.mode=enforce").query("select flood(3)")))
                .isEmpty();
    }

    @Test
    void theOtherOptionsReachTheServerAsTheyWere() throws Exception {
        Wire client = login(
                proxy(DROP_ALL).port(),
                "options",
                "-c a.b=$1\\ -c\\ pghush.mode=x -cPGHUSH.mode=enforce -c work_mem=7MB --pghush.mode=observe");
        assertThat(
                        value(
                                client.query(
                                        "select concat(current_setting('a.b'), current_setting('work_mem'), current_setting('pghush.mode', true))")))
                .isEqualTo("$1 -c pghush.mode=x7MB");
        assertThat(notices(client.query("select flood(3)"))).hasSize(3);
    }

    /** The words are those of Neon's pooled endpoint and of RDS Proxy. PgBouncer itself refuses before the login. */
    @ParameterizedTest
    @CsvSource({
        "XX000, unsupported startup parameter in options: client_min_messages. Please use unpooled connection, true",
        "0A000, Feature not supported: RDS Proxy currently doesn't support command-line options., false"
    })
    void aRefusalAfterThePasswordCostsOneLogin(String sqlState, String message, boolean accepted) throws Exception {
        FakeServer pooler = own(new FakeServer(client -> {
            boolean options = client.packet().contains("options");
            client.send(new Frame('R', Frame.int32(3))).read();
            if (!options || accepted) {
                client.send(Frame.AUTHENTICATED);
            }
            client.send(options ? new Frame('E', "SFATAL\0C" + sqlState + "\0M" + message + "\0\0") : Frame.READY);
        }));
        Hush proxy = proxy(pooler.port(), UNSAMPLED);
        assertThat(loginWithPassword(proxy)).contains(message);
        assertThat(loginWithPassword(proxy)).isEqualTo("no error");
        assertThat(log()).contains("a mute cannot work there", "Later sessions go unmuted");
        assertSaysOnly(proxy, "refused", "the upstream refuses it");

        proxy.reconfigure("mutes = [{ name = another, level = notice }]");
        assertThat(loginWithPassword(proxy)).isEqualTo("no error");

        proxy.reconfigure(UNSAMPLED + "upstream.address = \"127.0.0.1:" + POSTGRES.port() + "\"");
        assertThat(value(login(proxy.port()).query("show client_min_messages"))).isEqualTo("warning");
        assertThat(problems(proxy)).isEmpty();
    }

    @Test
    void aLoginThatFailsForItsOwnReasonsEndsNoMute() throws Exception {
        Hush proxy = proxy(UNSAMPLED);
        for (String[] parameter : List.of(
                new String[] {"database", "options"},
                new String[] {"user", "client_min_messages"},
                new String[] {"options", "-c options=1"},
                new String[] {"options", "-c work_mem=options" + "x".repeat(2000)})) {
            assertThat(error(connect(proxy.port())
                            .send(Wire.startup(0, parameter))
                            .answer()))
                    .contains("\"");
        }
        assertThat(value(login(proxy.port()).query("show client_min_messages"))).isEqualTo("warning");
        assertThat(problems(proxy)).isEmpty();
    }

    @Test
    void aClientsOwnLevelIsNoProblemButOneThatAFunctionSetsIsSaid() throws Exception {
        Hush proxy = proxy(UNSAMPLED);
        login(proxy.port()).query("set client_min_messages = notice; select flood(3)");
        assertThat(problems(proxy)).isEmpty();
        login(proxy.port()).query(LOUD);
        assertSaysOnly(proxy, "overridden", "a function sets client_min_messages");
    }

    private int pgbouncer(String mode, String settings) throws IOException {
        return own(Peer.pgbouncer(POSTGRES.port(), "pool_mode = " + mode + "\n" + settings))
                .port();
    }

    private String loginWithPassword(Hush proxy) throws IOException {
        Wire client = connect(proxy.port()).send(Wire.startup(0));
        client.read();
        Frame answer = client.send(new Frame('p', "secret\0")).read();
        return error(List.of(answer.type() == 'R' ? client.read() : answer));
    }

    private static List<MuteChecks.Problem> problems(Hush proxy) throws IOException {
        return proxy.admin()
                .get("/api/offenders", Offenders.class)
                .replicas()
                .get(0)
                .muteChecks()
                .problems();
    }

    /** The API, the metrics and {@code top} all have the problem, and none has a saving. */
    private static void assertSaysOnly(Hush proxy, String kind, String... words) throws IOException {
        assertThat(problems(proxy)).extracting(MuteChecks.Problem::kind).containsExactly(kind);
        assertThat(proxy.admin().get("/api/offenders", Offenders.class).muteEstimates())
                .isEmpty();
        assertThat(proxy.admin().metric("pghush_mute_problem", "kind=\"" + kind + "\""))
                .isOne();
        assertThat(proxy.admin().get("/metrics")).doesNotContainPattern("(?m)^pghush_mute_avoided_bytes_total.* [1-9]");
        assertThat(pghush("top", "--admin", proxy.admin().address()).out())
                .contains(words)
                .doesNotContain("avoided");
    }
}
