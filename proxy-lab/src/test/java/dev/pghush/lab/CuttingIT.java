package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which notices are cut, what the client is told of it, and how it gets them back. */
class CuttingIT extends Rig {
    private static final String RESULT = "RESULT: 3 accounts do not balance";
    private static final Frame SYNC = new Frame('S', "");

    @ParameterizedTest
    @ValueSource(strings = {"notice|\n", "warning|\n", "notice| "})
    void theLineThatMattersArrivesBehindALoop(String form) throws Exception {
        String[] parts = form.split("\\|", 2);
        List<String> heard = notices(login(proxy("").port())
                .query(
                        "do $$ begin for i in 1..1000 loop raise %1$s 'row %%', i; end loop;%2$sraise %1$s '%3$s'; end $$"
                                .formatted(parts[0], parts[1], RESULT)));
        assertThat(heard).contains(RESULT).hasSizeLessThan(700);
    }

    @Test
    void aLoopThroughALoggingHelperCostsItsOtherCallersNothing() throws Exception {
        assertThat(notices(login(proxy("").port()).query("""
                        do $$ begin
                          perform say('notice', 'step ' || i) from generate_series(1, 1000) i;
                          perform say('notice', 'step of note ' || i) from generate_series(1, 100) i;
                        end $$""")))
                .contains("step of note 100")
                .doesNotContain("step 1000");
    }

    @Test
    void aMigrationOfManyStatementsLosesNothing() throws Exception {
        Wire client = login(proxy("").port());
        for (int i = 0; i < 1500; i++) {
            String sql =
                    i % 2 == 0 ? "do $$ begin raise notice 'step'; end $$" : "create table if not exists chatty ()";
            assertThat(notices(client.query(sql))).singleElement().asString().doesNotContain("pghush");
        }
    }

    @Test
    void theLastRowsComeAheadOfTheError() throws Exception {
        assertThat(notices(login(proxy("").port()).query("select flood_then_fail(900)")))
                .endsWith(IntStream.rangeClosed(891, 900).mapToObj(Rig::row).toArray(String[]::new));
    }

    @Test
    void smallLossesAreCarriedForwardAndAddUp() throws Exception {
        Wire client = login(proxy(DROP_ALL).port());
        long told = 0;
        for (int i = 0; i < 2000; i++) {
            for (String summary : notices(client.query("select flood(1)"))) {
                told += Long.parseLong(summary.replaceFirst("pghush: suppressed (\\d+) .*", "$1"));
            }
        }
        assertThat(told).isBetween(1996L, 2000L);
    }

    @Test
    void theFirstSummarysHintLetsEverythingThrough() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        List<String> hints = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            client.query("select flood(2000)").stream()
                    .filter(frame -> frame.type() == 'N' && !frame.field('H').isEmpty())
                    .forEach(frame -> hints.add(frame.field('H')));
        }
        assertThat(hints).hasSize(1);
        client.query(hints.get(0).replaceFirst(".*: ", ""));
        assertThat(notices(client.query("select flood(2000)"))).hasSize(2000);
        assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(6000);
        assertThat(proxy.admin().metric("pghush_notices_suppressible_total")).isGreaterThan(1500);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RESET pghush.mode", "reset all", "discard all", "set pghush.mode to enforce"})
    void theSwitchHoldsUntilItIsReset(String reset) throws Exception {
        Wire client = session("{ name = r, action = drop, summary = false }");
        assertThat(notices(client.query("select flood(1); set pghush.mode = off; select flood(2)")))
                .hasSize(2);
        assertThat(notices(client.query("select flood(3)"))).hasSize(3);
        client.query(reset);
        assertThat(notices(client.query("select flood(3)"))).isEmpty();
    }

    @Test
    void theSwitchWaitsForItsTurnInAPipelineAndNeedsToSucceed() throws Exception {
        Wire client = session("{ name = r, action = drop, summary = false }");
        client.query("select 1 / 0; set pghush.mode = observe");
        for (String sql : List.of(
                "select flood(1)", "set pghush.mode = observe", "select flood(2)", "reset all", "select flood(4)")) {
            client.send(
                    new Frame('P', "\0" + sql + "\0\0\0"),
                    new Frame('B', "\0\0\0\0\0\0\0\0"),
                    new Frame('E', "\0\0\0\0\0"));
        }
        assertThat(notices(client.send(SYNC).answer())).containsExactly(row(1), row(2));
        assertThat(
                        notices(
                                client.query(
                                        "begin; set local pghush.mode = E'observe'; select flood(1); commit and chain; select flood(2); commit")))
                .hasSize(1);
        assertThat(notices(client.query("select flood(1)"))).isEmpty();
    }

    @Test
    void pgjdbcsPreparedStatementsWorkTheSwitch() throws Exception {
        Connection connection = own(Sql.connect(proxy(DROP_ALL).port(), "prepareThreshold=1"));
        var on = connection.prepareStatement("set pghush.mode = observe");
        var off = connection.prepareStatement("reset pghush.mode");
        for (int i = 0; i < 3; i++) {
            on.execute();
            assertThat(warnings(connection, "select flood(50)")).isEqualTo(50);
            off.execute();
            assertThat(warnings(connection, "select flood(50)")).isOne();
        }
    }

    @Test
    void theSwitchInOptionsSkipsMutesAndTheOperatorCanForbidIt() throws Exception {
        String settings = DROP_ALL + "\nmutes = [{ name = m }]\n";
        Hush proxy = proxy(settings);
        Wire client = login(proxy.port(), "options", "-c work_mem=1MB -c pghush.mode=observe");
        client.query("reset all");
        assertThat(notices(client.query("select flood(3)"))).hasSize(3);

        proxy.reconfigure(settings + "session-override = false");
        assertThat(client.query("select flood(3)"))
                .filteredOn(frame -> frame.type() == 'N')
                .singleElement()
                .satisfies(summary -> assertThat(summary.field('H')).contains("pghush tail"));
        assertThat(notices(
                        login(proxy.port(), "options", "-c pghush.mode=observe").query("select flood(3)")))
                .isEmpty();
    }

    @Test
    void aMuteTravelsInOptionsBesideTheClientsOwn() throws Exception {
        CompletableFuture<String> packet = new CompletableFuture<>();
        FakeServer server = own(new FakeServer(client -> packet.complete(client.packet())));
        connect(proxy(server.port(), "mutes = [{ name = m }]").port()).send(Wire.startup(0));
        assertThat(packet.get()).contains("\0options\0-c client_min_messages=warning\0");

        Wire client = login(proxy("mutes = [{ name = m }]").port(), "options", "-c work_mem=7MB");
        assertThat(value(client.query("select current_setting('work_mem') || current_setting('client_min_messages')")))
                .isEqualTo("7MBwarning");
    }

    @Test
    void checkWarnsOfAMuteByApplication() throws Exception {
        String file = scratch.write("m.conf", "pghush.mutes = [{ name = m, match.application = etl }]")
                .toString();
        assertThat(pghush("check", "--config", file).err()).contains("mute \"m\"", "pgjdbc");
    }

    @Test
    void theRecipeForOneWarningTakesTheServersAndAFunctionsAlike() throws Exception {
        Wire client = recipe("Get a warning once");
        String sql =
                "select pg_advisory_unlock(i), say('warning', 'no ' || md5(i::text)) from generate_series(1, 50) i";
        assertThat(notices(client.query(sql)))
                .filteredOn(text -> !text.startsWith("pghush"))
                .hasSize(2);
        assertThat(notices(client.query(sql))).allMatch(text -> text.startsWith("pghush"));
    }

    @Test
    void theRecipeForAlreadyExistsTakesEveryKindOfObjectAndNothingElse() throws Exception {
        String sql = """
                create table if not exists chatty (); alter table chatty add column if not exists id int;
                create schema if not exists public; create extension if not exists dblink;
                create index if not exists chatty on chatty (id); create sequence if not exists chatty;
                create collation if not exists pg_catalog."C" from "POSIX"; select flood(1)""";
        assertThat(notices(login(POSTGRES.port()).query(sql))).hasSize(8);
        assertThat(notices(recipe("Drop only \"already exists").query(sql))).containsExactly(row(1));
    }

    @Test
    void theOtherRecipesDoWhatTheirHeadingsSay() throws Exception {
        assertThat(notices(recipe("See how a run began").query("select flood_then_fail(500)")))
                .hasSize(50 + 1 + 10)
                .startsWith(row(1))
                .endsWith(row(500));
        assertThat(notices(recipe("Serve a tool that takes any notice", "user", "visitor")
                        .query("select flood(5), pg_advisory_unlock(1)")))
                .isEmpty();
        assertThat(recipe("Keep the messages and lose").query("select flood(1)"))
                .filteredOn(frame -> frame.type() == 'N')
                .singleElement()
                .satisfies(notice -> assertThat(notice.body()).contains(row(1)).doesNotContain("PL/pgSQL"));
        assertThat(notices(recipe("Try a new rule").query("select flood(100)"))).hasSize(100);

        String function =
                "create function pg_temp.%s() returns void language plpgsql as $$ begin raise notice 'mine'; end $$;";
        assertThat(notices(
                        recipe("Move a trigger").query(function.formatted("audit_row") + "select pg_temp.audit_row()")))
                .isEmpty();
        assertThat(log()).contains("NOTICE: mine");
        Wire patient = recipe("Keep an idle timeout");
        assertThat(notices(patient.query(function.formatted("backfill_a")
                        + "select pg_temp.backfill_a(), pg_sleep(0.2), pg_temp.backfill_a(), pg_temp.backfill_a()")))
                .hasSizeGreaterThan(1)
                .allMatch(text -> text.startsWith("pghush"));
    }

    @Test
    void theRecipesForStartupTakeTheServersWarningOnEachConnection() throws Exception {
        POSTGRES.sql("create role warned login; alter role warned set default_text_search_config = 'no.such'");
        POSTGRES.sql(
                "update pg_db_role_setting set setconfig = '{work_mem=nonsense}' where setrole = 'warned'::regrole");
        int hourly = proxy(recipeText("Get the collation warning")).port();
        int never = proxy(recipeText("Serve a driver that fails")).port();
        List<Integer> heard = new ArrayList<>();
        for (int port : List.of(POSTGRES.port(), POSTGRES.port(), hourly, hourly, never)) {
            heard.add(notices(connect(port)
                            .send(Wire.startup(0, "user", "warned"))
                            .answer())
                    .size());
        }
        assertThat(heard).containsExactly(1, 1, 1, 0, 0);
    }

    private Wire recipe(String heading, String... parameters) throws Exception {
        return login(proxy(recipeText(heading)).port(), parameters);
    }

    /** A recipe of the manual as settings, for a user who exists and with a heartbeat that a test can wait for. */
    private static String recipeText(String heading) throws Exception {
        var block = Pattern.compile("(?s)## " + Pattern.quote(heading) + ".*?```hocon\n(.*?)```")
                .matcher(Files.readString(Machine.checkout().resolve("docs/recipes.md")));
        assertThat(block.find()).as(heading).isTrue();
        return "}\n" + block.group(1).replace("migrator", "visitor").replace("30s", "100ms") + "pghush {";
    }

    private static int warnings(Connection connection, String sql) throws Exception {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
            int count = 0;
            for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
                count++;
            }
            return count;
        }
    }
}
