package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.run.Pghush;
import java.io.FileNotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Each view of the page. */
class PageIT extends PageRig {
    @Test
    void sitesAreSearchedSortedAndPagedAndTheAddressHoldsTheView() throws Exception {
        Hush proxy = proxy("");
        open(proxy, "");
        awaitText("#sites", "No notices yet");
        Wire client = login(proxy.port());
        manySites(client, 60, 60);
        client.query("select say('warning', 'disk is filling')");
        awaitTexts("#shown", "25 of 61");
        waiting().untilAsserted(() -> assertThat(texts(NAMES)).hasSize(25).startsWith("many.f60:1"));

        find("#next").click();
        find("#next").click();
        awaitTexts("#shown", "51–61 of 61");
        find("#search").sendKeys("MANY.F5");
        awaitTexts("#shown", "11 of 11");
        find("#sort-notices").click();
        find("#sort-notices").click();
        waiting().untilAsserted(() -> assertThat(texts(NAMES)).startsWith("many.f5:1", "many.f50:1"));

        assertThat(browser.getCurrentUrl()).endsWith("/?q=MANY.F5&sort=notices&order=asc");
        browser.navigate().refresh();
        waiting().untilAsserted(() -> assertThat(texts(NAMES)).hasSize(11).startsWith("many.f5:1"));
        assertThat(find("#search").getDomProperty("value")).isEqualTo("MANY.F5");
        browser.navigate().back();
        waiting().untilAsserted(() -> assertThat(texts(NAMES)).startsWith("many.f59:1"));

        open(proxy, "");
        find("#choose-severity").sendKeys("w");
        awaitTexts(NAMES, "say:5");
        assertThat(browser.executeScript(
                        "return performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))"))
                .isEqualTo(true);
    }

    @Test
    void whatAMuteAvoidsIsShownApartAsAnEstimate() throws Exception {
        Hush proxy = proxy("mutes = [{ name = links, sample = 25 }]");
        for (int link = 0; link < 3; link++) {
            login(proxy.port()).query("select flood(600)");
        }
        open(proxy, "");
        awaitText(".estimate", "links", "avoided about 18", "An estimate from 1 sampled session", "too small");
    }

    @Test
    void aMuteThatDoesNotHoldIsMarkedAmongTheRules() throws Exception {
        Hush proxy = proxy("mutes = [{ name = links }]");
        login(proxy.port()).query(PooledMuteIT.LOUD);
        open(proxy, "?view=rules");
        awaitText("main", "links overridden", "It does not always hold");
    }

    @Test
    void anAddressThatIsWrongSaysWhy() throws Exception {
        Hush proxy = proxy("");
        open(proxy, "?sort=size");
        awaitText("main", "sort is one of bytes, notices");
        open(proxy, "?view=source&site=0123456789abcdef");
        awaitText("main", "This site is not known");
        open(proxy, "?view=tail&rule=nonsense");
        awaitText("#tail", "No rule in force has this name");
        open(proxy, "?view=tail&site=nonsense");
        awaitText("#tail-state", "site is a site_id");
        for (String path : List.of("/%2e%2e/Page.class", "/views/%2e%2e/main.js", "/missing.js")) {
            assertThatThrownBy(() -> proxy.admin().get(path)).isInstanceOf(FileNotFoundException.class);
        }
    }

    @Test
    void aSiteOfAFleetShowsWhatEachReplicaHasSeen() throws Exception {
        String rules = """
                rules = [
                  { name = trial, match.user = visitor, action = drop, mode = observe }
                  { name = few, match.function = flood, action = first, count = 5 }]
                """;
        Hush peer = proxy(rules);
        Hush proxy = proxy(rules + "admin.peers = [" + peer.admin().port() + "]");
        login(proxy.port(), "application_name", "importer").query("select flood(700)");
        login(peer.port(), "user", "visitor", "application_name", "reports").query("select flood_then_fail(300)");

        open(proxy, "?q=importer");
        find(NAMES).click();
        awaitText("#summary", "flood:4", "processing row <n> of the nightly batch", "Notices 1,000");
        awaitText(
                "#recent",
                "Message processing row ",
                "PL/pgSQL function flood_then_fail(integer) line 3 at PERFORM",
                "visitor@postgres · reports");
        assertThat(texts("#calls tbody tr"))
                .containsExactlyInAnyOrder(
                        "no function select flood(?)", "flood_then_fail:3 select flood_then_fail(?)");
        awaitText("#receivers", "postgres@postgres importer 700", "visitor@postgres reports 300");
        awaitText("#ruling", "reports would take it trial drop takes it few", "importer takes it few", "hush-flood-");
        waiting().until(() -> number("document.querySelector('#history polygon').getBBox().height") > 5);

        find("#receivers a[href='?user=visitor']").click();
        awaitTexts("#shown", "1 of 1");
        awaitText("#sites tbody", "reports");
    }

    @Test
    void oneNoticeOfAFloodIsReadInTheTailWithTheKeyboardAlone() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        repeat(proxy.port(), "select flood(2000), pg_sleep(0.3)");
        open(proxy, "");
        find(NAMES);
        press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
        awaitText("#lost", "100 lines", "came too fast");
        awaitTexts("#tail-state", "live");

        // From the filter, past the list of rules and the button, to the first line.
        press("/", Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
        awaitTexts("#tail-state", "paused");
        awaitText("#opened", "of the nightly batch", "PL/pgSQL function flood(integer) line 4", "loader", "Cut by all");
        assertThat(texts("#opened pre").get(0))
                .isEqualTo(texts(".tail [aria-current] code").get(0));
        String first = find(".tail button").getDomAttribute("id");
        double polls = number("performance.getEntriesByType('resource').length");
        waiting().until(() -> number("performance.getEntriesByType('resource').length") > polls + 1);
        press(Keys.ESCAPE);
        assertThat(texts("#opened")).isEmpty();
        assertThat(browser.switchTo().activeElement()).isEqualTo(find(".tail button"));
        assertThat(find(".tail button").getDomAttribute("id")).isEqualTo(first);

        press("/", "zz", Keys.TAB, Keys.TAB, Keys.ENTER);
        awaitTexts("#tail-state", "live");
        awaitText("#tail", "Nothing yet");
        find("#search").sendKeys(Keys.BACK_SPACE, Keys.BACK_SPACE, "LOAD ni");
        awaitText(".tail", "processing row");
    }

    @Test
    void aQuietSiteOfAPeerIsTailedDuringAnothersFlood() throws Exception {
        Hush peer = proxy(DROP_ALL);
        Hush proxy = proxy("admin.peers = [" + peer.admin().port() + "]");
        repeat(peer.port(), "select flood(2000), say('notice', 'the rare one'), pg_sleep(0.2)");
        open(proxy, "?q=say:7");
        find(NAMES).click();
        find("#recent a").click();
        waiting().until(() -> texts(".tail li:nth-child(-n+3) code").size() == 3);
        assertThat(find(".tail").getDomProperty("textContent"))
                .contains("the rare one")
                .doesNotContain("processing row");
    }

    @Test
    void sessionsFloodsRoutesAndReplicasAreListed() throws Exception {
        int shard = Machine.freePort();
        int absent = Machine.freePort();
        Hush peer = proxy("routes = [{ name = shard1, listen.address = " + shard + " }]");
        Hush proxy = proxy("admin.peers = [" + peer.admin().port() + ", " + absent + "]");
        Wire client = login(shard, "application_name", "importer");
        String session = "pid " + pid(client) + " · 127.0.0.1 postgres@postgres · importer · route shard1";
        client.query("select flood(30000)");

        open(proxy, "?view=sessions");
        awaitText("#sessions tbody tr", session, "select flood(?)", "flood:4", "30,000");
        tab("Floods");
        awaitText("#floods tbody tr", "flood:4", "rule flood-guard", session, "30,000");
        tab("Routes");
        awaitText("#routes", "default", "shard1", "127.0.0.1:" + shard, "127.0.0.1:" + POSTGRES.port());
        awaitText("#replicas", ":" + peer.admin().port(), ":" + proxy.admin().port(), absent + " missing");
        awaitText("#facts", "2 of 3 replicas");
        awaitText("#alerts", "A replica is not in these figures. 127.0.0.1:" + absent);
    }

    @Test
    void rulesAreShownAsTheyAreInForce() throws Exception {
        String settings = """
                mode = enforce
                rules = [{ name = batch, match.function = flood, action = drop }, { name = late, match { function = flood, user = etl }, action = pass }]
                mutes = [{ name = links, match.user = etl, level = warning }]
                """;
        Hush peer = proxy(settings);
        settings += "admin.peers = [" + peer.admin().port() + "]\n";
        Path file = scratch.write("flagged.conf", ProxyProcess.file(POSTGRES.port(), settings));
        Hush proxy = new Hush(
                own(new Pghush(new ConfigSource(file, Map.of(), Map.of("mode", "observe")))), file, POSTGRES.port());
        login(proxy.port()).query("select flood(1234)");
        proxy.reconfigure(settings + "limits.keys = 77");

        open(proxy, "?view=rules");
        awaitText("main", "Rules observing", "by the flag --observe, which beats the file", "Rules enforcing");
        awaitText("main", "The mode is set at " + peer.file() + ":5", "links user = etl warning");
        awaitText("main tbody tr", "batch observing drop function = flood 1,234 0 B would cut");
        awaitText(
                "main tbody tr",
                "late can never match pass Because the earlier rule \"batch\" takes all of its notices");
        awaitText("#pending", "limits.keys", "10000 77");
        awaitText("#differ", "default");
        awaitText("#facts", "partly observing", "restart needed");
    }

    @Test
    void aRunningFloodAndALargeOneOutlastManyShortOnes() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        repeat(proxy.port(), "select flood(100), pg_sleep(0.3)");
        open(proxy, "?view=floods");
        awaitText("#floods tbody", "loader");
        Wire client = login(proxy.port());
        manySites(client, 305, 0);
        client.query("select say('notice', 'large', 5000)");
        client.query(
                "do $$ begin for i in 1..305 loop execute format('select many.f%s() from generate_series(1, 100)', i); end loop; end $$");

        awaitTexts("#shown", "25 of 300");
        awaitText("#floods tbody tr:first-child", "flood:4 ongoing");
        find("#choose-sort").sendKeys("L");
        awaitText("#floods tbody tr:nth-child(-n+2)", "say:7", "flood:4");
    }

    @Test
    void aNoticeIsShownWithAllItsFields() throws Exception {
        Hush peer = proxy(DROP_ALL);
        Hush proxy = proxy(DROP_ALL + "\nadmin.peers = [" + peer.admin().port() + "]");
        open(proxy, "?view=tail");
        awaitTexts("#tail-state", "live");
        repeat(peer.port(), """
                do $$ begin raise notice 'm1' using detail = 'd1', hint = 'Try <b>again</b>.', errcode = '22012', schema = 's1',
                  table = 't1', column = 'c1', datatype = 'y1', constraint = 'k1'; perform pg_sleep(0.2); end $$""");
        String[] fields = {
            "Message m1 Detail d1 Hint Try <b>again</b>. Context PL/pgSQL function inline_code_block", "SQLSTATE 22012",
            "schema s1 · table t1 · column c1 · data type y1 · constraint k1", "exec_stmt_raise · pl_exec.c:"
        };
        browser.executeScript("arguments[0].click()", find(".tail button"));
        awaitText("#opened", fields);
        find("#opened h2 a").click();
        awaitText("#recent", fields);
    }

    @Test
    void withoutAttributionNoViewClaimsThatThereIsNothing() throws Exception {
        Hush blind = proxy("attribution.enabled = false");
        login(blind.port()).query("select flood(300)");
        open(blind, "?view=floods");
        awaitText("#floods", "Attribution is off, so the proxy cannot know whether there are floods");
        assertThat(texts("#floods .empty")).isEmpty();
        tab("Sessions");
        awaitText("#sessions tbody", "not known");
        tab("Sites");
        awaitText("#sites", "cannot know the sites");
        open(blind, "?view=site&site=0123456789abcdef");
        awaitText("main", "cannot know what this site sends");

        open(proxy("admin.peers = [" + blind.admin().port() + "]"), "?view=floods");
        awaitText("#floods", ":" + blind.admin().port() + ", so the proxy cannot know whether there are floods there");
    }

    @Test
    void theRuleOfASitesSmallestApplicationIsShown() throws Exception {
        Hush proxy = proxy("rules = [{ name = small, match.application = tiny, action = drop }]");
        Wire client = login(proxy.port());
        for (int i = 0; i < 25; i++) {
            client.query("set application_name = large" + i);
            client.query("select flood(20)");
        }
        login(proxy.port(), "application_name", "tiny").query("select flood(2)");
        open(proxy, "?view=source&site=" + offenders(proxy).get(0).get("site_id"));
        awaitText("#ruling", "tiny takes it small drop", "and 16 more No rule takes it", "not tried for 6 of its 26");

        proxy.reconfigure("rules = []");
        awaitText("#ruling", "Some of its latest notices were cut all the same");
    }

    @Test
    void aRowsNamesAreLinksThatFilter() throws Exception {
        int shard = Machine.freePort();
        Hush proxy = proxy("routes = [{ name = shard1 }, { name = shard2, listen.address = " + shard + " }]");
        login(proxy.port(), "application_name", "other").query("select flood(200) as billing");
        login(shard, "application_name", "billing", "user", "visitor", "database", "template1")
                .query("do $$ begin for i in 1..200 loop raise notice 'x'; end loop; end $$");
        for (String view : List.of(
                "sites application=billing",
                "sites route=shard2",
                "sessions user=visitor",
                "floods database=template1",
                "traffic route=shard2")) {
            open(proxy, "?view=" + view.split(" ", 2)[0]);
            awaitTexts("#shown", "2 of 2");
            find("tbody a.filter[href$='" + view.split(" ", 2)[1] + "']").sendKeys(Keys.ENTER);
            awaitTexts("#shown", "1 of 1");
            awaitText("tbody", "visitor@template1 · billing · route shard2");
        }
        open(proxy, "?view=sessions&q=route+shard2");
        awaitTexts("#shown", "1 of 1");
    }

    @Test
    void aPooledSessionsLoudestSiteIsThePresentOne() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        client.query("select flood(3000)");
        client.query("select say('warning', 'a stray one')");
        open(proxy, "?view=sessions");
        awaitText("#sessions tbody", "flood:4");
        client.query("select flood(1), say('notice', 'the next job', 150), flood(1)");
        awaitText("#sessions tbody", "say:7");
    }

    @Test
    void theLastMinutesAndTheReadersPlaceOutlastAReloadAndNoStepIsHalf() throws Exception {
        Hush proxy = proxy("");
        manySites(login(proxy.port()), 30, 30);
        open(proxy, "");
        String chart = "document.querySelector('#traffic polygon.kind-notice').getBBox().height";
        find(NAMES);
        waiting().until(() -> number(chart) > 5);
        browser.executeScript("""
                return new Promise((done) => { addEventListener('scrollend', () => done()); scrollTo(0, 900); })""");
        browser.navigate().refresh();
        find(NAMES);
        assertThat(number(chart)).isGreaterThan(5);
        assertThat(number("scrollY")).isEqualTo(900);

        amendAnswers("api/source", "data.details.history.fill(5000)[0] = 700");
        find("#sites tr:nth-child(13) strong").click();
        find("#history");
        assertThat(number("scrollY")).isZero();
        assertThat(browser.executeScript(
                        "return [...new Set([...arguments[0].points].map((point) => point.y))].join()",
                        find("#history polygon")))
                .isEqualTo("0,100");
        browser.navigate().back();
        find(NAMES);
        assertThat(number("scrollY")).isEqualTo(900);
    }

    @Test
    void axeFindsNothingInAnyViewInEitherTheme() throws Exception {
        Hush proxy = proxy("""
                rules = [{ name = all, action = drop }, { name = late, action = drop, mode = observe }]
                mutes = [{ name = links, match.user = etl }]
                admin.peers = [%d]""".formatted(Machine.freePort()));
        Wire client = login(proxy.port(), "application_name", "importer");
        client.query("select flood(300), say('warning', 'careful'), repeat('x', 3000000) as wide");
        open(proxy, "?view=tail");
        browser.executeScript(Files.readString(Path.of(System.getenv("NODE_PATH"), "axe-core", "axe.min.js")));
        awaitTexts("#tail-state", "live");
        client.query("select flood(2)");

        // Each is a way to the next view, and what that view shows once it has its data.
        Map<String, Object> found = new LinkedHashMap<>();
        for (String step : List.of(
                ".tail button -> #opened",
                "#opened h2 a -> #receivers",
                "nav a -> #sites tbody",
                ".copy -> #narrow",
                "#close -> #sites",
                "[href='?view=traffic'] -> #picture",
                "#statements td a -> .sender",
                "[href='?view=sessions'] -> #sessions tbody",
                "[href='?view=floods'] -> #floods tbody",
                "[href='?view=rules'] -> #rules-0",
                "[href='?view=routes'] -> #replicas")) {
            find(step.split(" -> ", 2)[0]).click();
            find(step.split(" -> ", 2)[1]);
            axe().forEach(violation -> found.putIfAbsent(violation, step));
        }
        browser.executeScript("document.querySelector('#login').hidden = false");
        axe().forEach(violation -> found.putIfAbsent(violation, "the login"));
        assertThat(found).isEmpty();
    }

    /** All rules in the light theme, and the colours again in the dark one. */
    @SuppressWarnings("unchecked")
    private static List<String> axe() {
        return (List<String>) browser.executeScript("""
                const run = async (theme, options) => {
                  document.documentElement.dataset.theme = theme;
                  const { violations } = await axe.run({ resultTypes: ['violations'], preload: false, ...options });
                  return violations.map(({ id, nodes }) => `${id} in ${theme}: ${nodes[0].html} ${nodes[0].failureSummary}`);
                };
                return run('light').then(async (light) => [...light, ...await run('dark', { runOnly: ['color-contrast'] })]);""");
    }

    @Test
    void theThemeCanBeChanged() throws Exception {
        open(proxy(""), "");
        String before = find("body").getCssValue("background-color");
        find("#theme").sendKeys(Keys.SPACE);
        assertThat(find("body").getCssValue("background-color")).isNotEqualTo(before);
    }
}
