package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.run.Pghush;
import java.io.FileNotFoundException;
import java.nio.file.Path;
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
        waiting().until(() -> number("document.querySelector('#traffic .kind-notice').getBBox().height") > 5);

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
        assertThat(number("document.querySelector('#history polygon').getBBox().height"))
                .isGreaterThan(5);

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
        press(Keys.TAB, Keys.TAB, Keys.ENTER);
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
        find("#search").sendKeys(Keys.chord(Keys.CONTROL, "a"), "LOAD ni");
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
        String session = "pid " + pid(client) + " · 127.0.0.1 · postgres@postgres importer · route shard1";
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
                rules = [{ name = batch, match.function = flood, action = drop }]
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
        awaitText("#pending", "limits.keys", "10000 77");
        awaitText("#differ", "default");
        awaitText("#facts", "partly observing", "restart needed");
    }

    @Test
    void theThemeCanBeChanged() throws Exception {
        open(proxy(""), "");
        String before = find("body").getCssValue("background-color");
        find("#theme").sendKeys(Keys.SPACE);
        assertThat(find("body").getCssValue("background-color")).isNotEqualTo(before);
    }
}
