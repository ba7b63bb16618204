package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.wire.Wire;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A suggested rule cuts the site that it was made for, and nothing else. Each test puts the rule in force and listens. */
@Tag("any-server")
class AdviceIT extends Rig {
    private static final String HELPERS = "attribution.skip-functions = advice_log\n";

    @BeforeAll
    static void install() throws SQLException {
        POSTGRES.sql("""
                create function check_tables(name text, n int, bad bool) returns void language plpgsql as $$
                begin
                  for i in 1..n loop
                    raise notice 'checking table % part %', name, i;
                  end loop;
                  if bad then
                    raise notice 'checking table % part % FAILED', name, n;
                  end if;
                end $$;
                create function twin(n int) returns void language plpgsql as $$
                begin for i in 1..n loop raise notice 'twin'; end loop; end $$;
                create function twin(n text) returns void language plpgsql as $$
                begin for i in 1..1 loop raise notice 'twin'; end loop; end $$;
                create schema elsewhere;
                create function elsewhere.twin(n int) returns void language plpgsql as $$
                begin for i in 1..n loop raise notice 'twin'; end loop; end $$;
                create function advice_log(message text) returns text language plpgsql as $$
                begin raise notice '%', message; return message; end $$;
                create function nested() returns text language plpgsql as $$
                begin perform advice_log('step nested'); return ''; end $$;
                create function logging(n int, more bool) returns void language plpgsql as $$ begin
                  for i in 1..n loop perform advice_log('step ' || i || case when more then nested() else '' end); end loop;
                  if more then perform advice_log('step last'); end if;
                end $$;
                create table audited (id int);
                create function audit() returns trigger language plpgsql as $$
                begin raise notice 'audited row %', new.id; return new; end $$;
                create trigger audit before insert on audited for each row execute function audit()""");
    }

    @Test
    void aLoopsRuleSparesALaterLineWithTheSameWordsAndCutsTheNextTable() throws Exception {
        String rules = suggested("", "select check_tables('orders', 300, false)");

        assertThat(heard(rules, "select check_tables('customers', 5, true)"))
                .containsExactly("checking table customers part 5 FAILED");
        assertThat(rules)
                .contains("follows line 4", "If an edit moves the lines")
                .doesNotContain("orders");
    }

    @Test
    void aRuleSparesAnOverloadAndANamesakeThatHadNotSpoken() throws Exception {
        String rules = suggested("", "select twin(300)");

        assertThat(heard(rules, "select twin(5)")).isEmpty();
        assertThat(heard(rules, "select twin('one'::text), elsewhere.twin(1)")).containsExactly("twin", "twin");
    }

    @Test
    void aDoBlocksRuleSparesAnotherBlockThatDiffersOnlyInItsMessage() throws Exception {
        String block = "do $$ begin /* " + "preamble ".repeat(100)
                + "*/ for i in 1..%d loop raise notice 'checking %%%s', i; end loop; end $$";
        String rules = suggested("", block.formatted(300, ""));

        assertThat(heard(rules, block.formatted(5, ""))).isEmpty();
        assertThat(heard(rules, block.formatted(1, " FAILED"))).containsExactly("checking 1 FAILED");
    }

    @Test
    void behindAHelperARuleSparesTheCallersOtherLinesAndWhatTheSameLineCalls() throws Exception {
        String rules = suggested(HELPERS, "select logging(300, false)");

        assertThat(heard(rules + "pghush." + HELPERS, "select logging(1, true)"))
                .containsExactly("step nested", "step last");
        assertThat(rules).contains("attribution.skip-functions");
    }

    @Test
    void aRuleForAMessageOfTheServerSparesItsOtherMessages() throws Exception {
        String rules = suggested("", "drop table if exists no_such_table;".repeat(300));

        assertThat(heard(rules, "drop table if exists nor_this; drop schema if exists nor_that"))
                .containsExactly("schema \"nor_that\" does not exist, skipping");
    }

    @Test
    void noticesOfOverAHundredKilobytesGetARuleForTheirOwnFunction() throws Exception {
        String rules = suggested("", "select check_tables(repeat('x', 115000), 12, false)");

        assertThat(heard(rules, "select check_tables(repeat('y', 115000), 2, false), twin(1)"))
                .containsExactly("twin");
    }

    @Test
    void aSiteOfWhichNothingIsKnownGetsAReasonAndNoRule() throws Exception {
        String nameless = "SNOTICE\0VNOTICE\0C00000\0Mhello\0\0";
        String notice = "N\0\0\0" + (char) (4 + nameless.length()) + nameless;
        Hush observer = proxy(answering(notice.repeat(200) + "Z\0\0\0\5I").port(), "mode = observe");
        login(observer.port()).query("select 1");

        Printed printed = command(observer, "suggest");
        assertThat(printed.out()).doesNotContain("hush-");
        assertThat(printed.err()).contains("gets no rule", "name no function");
        Map<String, Object> row = offenders(observer).get(0);
        assertThat(row).containsEntry("flood", true).containsEntry("suggested_rule", "");
        assertThat(row.get("suggestion_note")).asString().contains("name no function");
    }

    @Test
    void aTriggerThatSpeaksOnceInEachStatementGetsARuleWhoseSavingNoSummaryUndoes() throws Exception {
        Hush observer = proxy("mode = observe");
        Wire client = login(observer.port());
        for (int i = 0; i < 1000; i++) {
            client.query("insert into audited values (" + i + ")");
        }
        client.query("select twin(3)");
        String rules = command(observer, "suggest").out();
        assertThat(rules).contains("hush-audit").doesNotContain("hush-twin");
        assertThat(offenders(observer).get(0)).containsEntry("flood", false);

        Wire quiet = login(proxy("}\n" + rules + "pghush {").port());
        for (int i = 0; i < 50; i++) {
            assertThat(notices(quiet.query("insert into audited values (1)"))).isEmpty();
        }
    }

    @Test
    void aSecondRunGoesOnToTheNextSite() throws Exception {
        Hush observer = proxy("mode = observe");
        login(observer.port()).query("select twin(900), flood(200)");
        String[] once = {
            "suggest", "--limit", "1", "--write", "--config", observer.file().toString()
        };

        assertThat(command(observer, once).out()).contains("hush-twin");
        assertThat(command(observer, once).out()).contains("hush-flood").doesNotContain("hush-twin");
    }

    @Test
    void besideTheApplicationAMuteIsOfferedWithAllThatItSilencesAndAddedOnRequest() throws Exception {
        Hush observer = proxy("mode = observe\n" + elsewhere(POSTGRES.port()));
        login(observer.port()).query("select flood(500), twin('one'::text), say('warning', 'w')");
        login(observer.port(), "user", "visitor").query("select check_tables('t', 1, false)");
        String file = scratch.write("beside.conf", "pghush {}\n").toString();

        Printed offer = command(observer, "suggest", "--config", file, "--write");
        assertThat(offer.err())
                .contains("Only a mute saves that traffic", "--mute", "level = warning")
                .containsPattern("It also silences twin:\\d+\\.\n");
        assertThat(Path.of(file)).content().contains("saves no traffic between").doesNotContain("mutes");
        assertThat(offenders(observer).get(0).get("suggestion_note")).asString().contains("A mute does");

        command(observer, "suggest", "--config", file, "--write", "--mute");
        assertThat(Path.of(file)).content().contains("It also silences twin");
        Hush muting = proxy("}\n" + Files.readString(Path.of(file)) + "pghush {");
        login(muting.port()).query("select flood(500)");
        assertThat(muting.admin().metric("pghush_upstream_received_bytes_total", "kind=\"notice\""))
                .isZero();
        assertThat(notices(login(muting.port(), "user", "visitor").query("select twin(1)")))
                .containsExactly("twin");
        assertThat(command(observer, "suggest", "--config", file).err())
                .contains("already covers")
                .doesNotContain("--mute");
    }

    @Test
    void noMuteIsAddedForAWarningOrForASiteThatTheFilePasses() throws Exception {
        Hush observer = proxy("mode = observe, rules = [{ name = wanted, match.function = flood, action = pass }]");
        login(observer.port()).query("select flood(500), count(say('warning', 'w')) from generate_series(1, 500)");
        Printed printed = command(
                observer, "suggest", "--mute", "--config", observer.file().toString());
        assertThat(printed.out()).doesNotContain("mutes");
        assertThat(printed.err()).contains("none stops a warning");
    }

    @Test
    @Tag("clients")
    void behindAPoolerTheRolesOwnSettingIsOfferedAndNoMuteOnceOneHasFailed() throws Exception {
        int pooler = own(Peer.pgbouncer(POSTGRES.port(), "ignore_startup_parameters = options"))
                .port();
        String alter = "ALTER ROLE \"postgres\" IN DATABASE \"postgres\" SET client_min_messages = warning;";
        Hush proxy = proxy(elsewhere(pooler));
        // Now and then, a process ID that PgBouncer makes up is a possible one.
        login(proxy.port());
        login(proxy.port()).query("select flood(500)");
        assertThat(command(proxy, "suggest").err()).contains("may ignore or refuse", alter);

        proxy.reconfigure(elsewhere(pooler) + "mutes = [{ name = m }]");
        login(proxy.port()).query("select flood(1)");
        Printed printed = command(proxy, "suggest", "--mute");
        assertThat(printed.err()).contains("Mutes do not hold", alter);
        assertThat(printed.out()).doesNotContain("mutes");
    }

    /** The proxy takes any name but localhost for another machine's. This one leads to 127.0.0.1. */
    private static String elsewhere(int port) {
        return "upstream.address = \"127.1:" + port + "\"\n";
    }

    /** What {@code suggest} prints after an observing proxy has seen some SQL. */
    private String suggested(String settings, String sql) throws Exception {
        Hush observer = proxy(settings + "mode = observe");
        login(observer.port()).query(sql);
        return command(observer, "suggest").out();
    }

    /** The notices that some SQL sends through a proxy with this file, but for the summaries. */
    private List<String> heard(String file, String sql) throws Exception {
        return notices(
                login(proxy("}\n" + file + "pghush {\nsummary.enabled = false").port())
                        .query(sql));
    }

    private static Printed command(Hush proxy, String... words) {
        Printed printed = pghush(Stream.concat(
                        Stream.of(words),
                        Stream.of("--admin", "127.0.0.1:" + proxy.admin().port()))
                .toArray(String[]::new));
        assertThat(printed.status()).as(printed.err()).isZero();
        return printed;
    }
}
