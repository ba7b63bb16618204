package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.text.CallStack;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Which line is blamed, and what is suggested for it. */
class BlameIT extends Rig {
    @BeforeAll
    static void install() throws SQLException {
        POSTGRES.sql("""
                create function import(n int) returns void language plpgsql as $$
                begin
                  for i in 1..n loop
                    raise notice 'importing customer %', translate(i::text, '0123456789', 'aeiouklmnp') || '@example.org';
                  end loop;
                  raise notice 'all imported';
                  raise warning 'one thing is wrong';
                end $$;
                create table people (id int, name text, country text);
                create function show_row() returns trigger language plpgsql as $$
                begin raise notice 'new row: %', new; return new; end $$;
                create trigger shown before insert on people for each row execute function show_row();
                create schema billing; create schema search;
                create function billing.sync() returns void language plpgsql as $$ begin raise notice 'synced'; end $$;
                create function search.sync() returns void language plpgsql as $$ begin raise notice 'synced'; end $$""");
    }

    @Test
    void aSiteWhoseMessagesAllDifferIsOneRowWithAllItsBytes() throws Exception {
        Hush proxy = proxy("mode = observe");
        Wire client = login(proxy.port());
        client.query("select flood(2000), import(50000)");
        long rows = client.send(Frame.query(
                        "insert into people select i, md5(i::text), 'Freedonia' from generate_series(1, 20000) i"))
                .weigh('N');
        List<Map<String, Object>> top = offenders(proxy);
        assertThat(top)
                .map(each -> each.get("site") + " " + each.get("notices") + " " + each.get("template"))
                .startsWith(
                        "import:4 50000 importing customer <text>",
                        "show_row:2 20000 new row: (<n>,<hex>,Freedonia)",
                        "flood:4 2000 processing row <n> of the nightly batch");
        assertThat(((Number) top.get(1).get("bytes")).longValue()).isEqualTo(rows);
        assertThat(command(proxy, "suggest").out())
                .contains("function = \"import:4\"", "function = \"show_row:2\"")
                .doesNotContain("example.org", "Freedonia", "all imported", "wrong");
    }

    @Test
    void functionsOfOneNameInTwoSchemasAreTwoSitesAndTwoUsersAreOneRule() throws Exception {
        Hush proxy = proxy("mode = observe");
        login(proxy.port()).query("select billing.sync() from generate_series(1, 300); select search.sync()");
        login(proxy.port(), "application_name", "other").query("select billing.sync() from generate_series(1, 200)");
        assertThat(offenders(proxy))
                .map(each -> each.get("site"))
                .containsExactly("billing.sync:1", "billing.sync:1", "search.sync:1");
        assertThat(command(proxy, "top").out())
                .containsPattern("billing.sync:1 +500 ")
                .contains("and 1 other");

        String suggested = command(proxy, "suggest").out();
        assertThat(suggested).containsOnlyOnce("name = \"hush-");
        assertThat(notices(login(proxy("}\n" + suggested + "pghush {\nsummary.enabled = false")
                                .port())
                        .query("select billing.sync(), billing.sync(), search.sync()")))
                .hasSize(1);
    }

    @Test
    void suggestAddsToTheFileOfAnObservingProxyAndChangesNothingElse() throws Exception {
        Hush proxy = proxy("# Ours.\nmode = observe");
        Wire client = login(proxy.port());
        client.query("select import(5000), say('warning', 'disk is slow', 600)");
        String file = proxy.file().toString();
        String printed = command(proxy, "suggest", "--config", file).out();
        assertThat(command(proxy, "suggest", "--config", file, "--write").out())
                .startsWith("Added to")
                .hasLineCount(3);
        assertThat(command(proxy, "suggest", "--config", file, "--write").out()).contains("nothing to suggest");
        assertThat(Files.readString(proxy.file()))
                .contains("# Ours.", "action = dedupe, by = site", "flood-guard")
                .hasLineCount((int) printed.lines().count());
        proxy.program().reload();
        assertThat(notices(client.query("select import(5)"))).hasSize(7);

        Files.writeString(proxy.file(), printed.replace("mode = observe", "summary.enabled = false"));
        proxy.program().reload();
        assertThat(notices(login(proxy.port()).query("select import(5), say('warning', 'disk is slow', 5)")))
                .containsExactly("all imported", "one thing is wrong", "disk is slow");
    }

    @Test
    void suggestLeavesAFloodThatTheFilePassesOnPurpose() throws Exception {
        Hush proxy = proxy("rules = [{ name = wanted, match.function = import, action = pass }]");
        login(proxy.port()).query("select import(500), flood(500)");
        Printed printed = command(proxy, "suggest", "--config", proxy.file().toString());
        assertThat(printed.out()).contains("hush-flood").doesNotContain("hush-import");
        assertThat(printed.err()).contains("import:4 floods", "\"wanted\"");
    }

    @Test
    void aSuggestedRuleSparesLinesThatHadNotSpokenYet() throws Exception {
        POSTGRES.sql("""
                create function tell(message text) returns void language plpgsql as $$ begin raise notice '%', message; end $$;
                create function steps(n int, bad bool) returns void language plpgsql as $$ begin
                  for i in 1..n loop raise notice 'row %', i; end loop;
                  perform tell(md5(i::text)) from generate_series(1, n) i;
                  if bad then raise notice 'row count mismatch: %', n; perform tell('ALERT'); end if;
                end $$""");
        Hush observer = proxy("mode = observe");
        login(observer.port()).query("select steps(500, false)");
        assertThat(notices(login(proxy("}\n" + command(observer, "suggest").out() + "pghush {")
                                .port())
                        .query("select steps(500, true)")))
                .contains("row count mismatch: 500", "ALERT")
                .hasSizeLessThan(40);
    }

    @Test
    void aFloodThatOnlyLinksHearGetsAMute() throws Exception {
        Hush proxy = proxy("mode = observe");
        login(proxy.port(), "application_name", "postgres_fdw").query("select flood(500)");
        String suggested = command(proxy, "suggest").out();
        assertThat(value(login(proxy("}\n" + suggested + "pghush {").port(), "application_name", "postgres_fdw")
                        .query("show client_min_messages")))
                .isEqualTo("warning");
        login(proxy.port(), "application_name", "psql").query("select flood(1)");
        assertThat(command(proxy, "suggest").out()).doesNotContain("mutes");
    }

    @Test
    void aLoggingHelperGetsALimitThatSparesItsOtherCallers() throws Exception {
        String job =
                "do $$ begin perform say('notice', 'log: ' || md5(i::text) || 'x') from generate_series(1, 500) i;\n"
                        + "perform say('notice', 'log: the result'); end $$";
        Hush observer = proxy("mode = observe");
        login(observer.port()).query(job);
        assertThat(notices(login(proxy("}\n" + command(observer, "suggest").out() + "pghush {")
                                .port())
                        .query(job)))
                .contains("log: the result")
                .hasSizeLessThan(30);
    }

    @Test
    void doBlocksAreToldApartAndANoticeWithNoFunctionShowsItsStatement() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        for (int i = 0; i < 3; i++) {
            client.query("do $$ begin raise notice 'first kind %', " + i + "; end $$");
            client.query("do $$ declare n int; begin raise notice 'second kind'; end $$");
            client.query("drop table if exists secret_" + i + " /* 'hunter2' */");
        }
        assertThat(offenders(proxy))
                .map(each -> each.get("template"))
                .containsExactlyInAnyOrder(
                        "first kind <n>", "second kind", "table \"<text>\" does not exist, skipping");
        assertThat(command(proxy, "top").out()).contains("tablecmds.c:", "in: drop table if exists secret_0");
    }

    @Test
    void aRuleMayNameASiteAsTopPrintsIt() throws Exception {
        for (String match : List.of("function = \"import:4\"", "function = import, line = [4, 5]")) {
            assertThat(notices(session("{ name = r, match { " + match + " }, action = drop, summary = false }")
                            .query("select import(3), flood(1)")))
                    .containsExactly("all imported", "one thing is wrong", row(1));
        }
    }

    @Test
    @Tag("system")
    void theCallerIsRightInKoreanAndGermanAndBehindAQuotationMark() throws Exception {
        POSTGRES.sql("""
                create function assigning() returns void language plpgsql as $$ declare n int; begin
                  n := coalesce(flood(1), length('"'));
                end $$""");
        for (String language : List.of("C", "de_DE.UTF-8", "ko_KR.UTF-8")) {
            Hush proxy = proxy("attribution.skip-functions = flood");
            login(proxy.port()).query("set lc_messages = '" + language + "'; select assigning()");
            assertThat(offenders(proxy))
                    .as(language)
                    .map(each -> each.get("site"))
                    .containsExactly("assigning:2");
        }
    }

    @Test
    @Tag("system")
    void contextIsReadInEveryLanguageThatTheServerShips() throws Exception {
        List<Path> catalogs;
        try (Stream<Path> files = Files.walk(Path.of("/usr/share/locale"))) {
            catalogs = files.filter(file -> file.endsWith("plpgsql-15.mo")).toList();
        }
        assertThat(catalogs).hasSizeGreaterThan(15);
        for (Path catalog : catalogs) {
            Map<String, String> texts = new HashMap<>();
            for (String part : List.of("plpgsql", "plpython", "postgres")) {
                texts.putAll(translations(catalog.resolveSibling(part + "-15.mo")));
            }
            String context = String.join(
                    "\n",
                    translate(texts, "PL/pgSQL function %s line %d at %s", "\"A b\".\"x\"(text)", 12, "RAISE"),
                    translate(texts, "PL/pgSQL assignment \"%s\"", "n := coalesce(x('\"'), 1)"),
                    translate(texts, "PL/pgSQL function %s line %d %s", "s.f2(numeric)", 7, "-"),
                    translate(texts, "SQL statement \"%s\"", "select f2(1)\nfrom t(2)"),
                    translate(texts, "PL/Python function \"%s\"", "py"),
                    translate(texts, "PL/pgSQL function %s line %d at %s", "inline_code_block", 3, "PERFORM"));
            StringJoiner frames = new StringJoiner(" ");
            for (CallStack stack = new CallStack().reset(context); stack.next(); ) {
                frames.add(stack.schema() + "." + stack.name() + ":" + stack.line());
            }
            assertThat(frames).as(context).hasToString("A b.x:12 s.f2:7 .py:0 .inline_code_block:3");
        }
    }

    private static String translate(Map<String, String> texts, String english, Object... values) {
        return texts.getOrDefault(english, english).formatted(values);
    }

    /** A gettext catalog has a count, and then two tables of lengths and offsets. A language may lack one. */
    private static Map<String, String> translations(Path catalog) throws IOException {
        Map<String, String> texts = new HashMap<>();
        if (Files.exists(catalog)) {
            ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(catalog)).order(ByteOrder.LITTLE_ENDIAN);
            for (int i = 0; i < bytes.getInt(8); i++) {
                texts.put(entry(bytes, bytes.getInt(12) + 8 * i), entry(bytes, bytes.getInt(16) + 8 * i));
            }
        }
        return texts;
    }

    private static String entry(ByteBuffer bytes, int at) {
        byte[] text = new byte[bytes.getInt(at)];
        bytes.get(bytes.getInt(at + 4), text);
        return new String(text, UTF_8);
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
