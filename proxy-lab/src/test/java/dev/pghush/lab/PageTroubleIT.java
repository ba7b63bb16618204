package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.interactions.Actions;

/** The page when things go wrong or change under the reader, and with data that is hard to show. */
class PageTroubleIT extends PageRig {
    @Test
    void aDatabaseThatStopsUnderASessionIsToldWithItsTimeUntilItIsBack() throws Exception {
        Hush proxy = proxy("");
        int terminated = pid(login(proxy.port()));
        login(proxy.port());
        open(proxy, "?view=routes");
        POSTGRES.sql("select pg_terminate_backend(" + terminated + ")");
        awaitText("#replicas", " 1 of ");
        assertThat(inForce(proxy).routes().get(0).upstreamFailed()).isEmpty();

        Instant before = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        POSTGRES.stop("fast");
        String failed;
        try {
            awaitText("#alerts", "The database takes no sessions", "127.0.0.1:" + POSTGRES.port(), "refused");
            failed = inForce(proxy).routes().get(0).upstreamFailed();
            assertThat(Instant.parse(failed)).isBetween(before, Instant.now());
            awaitText("#alerts", "First seen at " + clock(failed));
        } finally {
            POSTGRES.start();
        }
        awaitTexts("#alerts p");
        String recovered = inForce(proxy).routes().get(0).upstreamRecovered();
        awaitText("#routes", "Failed at " + clock(failed), "first seen to answer again at " + clock(recovered));
    }

    @Test
    void aServerThatListensButTakesNoSessionsAndARefusedFileAreShownWithTheirCauses() throws Exception {
        FakeServer recovering = own(new FakeServer(client -> {
            client.packet();
            client.send(new Frame('E', "SFATAL\0VFATAL\0C57P03\0Mthe database system is starting up\0\0"));
        }));
        Hush proxy = proxy(recovering.port(), "");
        assertThat(connect(proxy.port()).send(Wire.startup(0)).read().field('C'))
                .isEqualTo("57P03");
        proxy.reconfigure("rules = [{ name = typo, action = dorp }]");
        open(proxy, "?view=traffic");
        awaitText("#alerts", "takes no sessions", "it is starting, recovering or shutting down");
        awaitText("#alerts", "The reload failed", proxy.file() + ":5", "dorp");

        proxy.reconfigure("upstream.address = " + POSTGRES.port());
        awaitTexts("#alerts p");
    }

    @Test
    void whatWasReadIsGoneFromThePageWhenAccessIsWithdrawn() throws Exception {
        scratch.write("token", "first");
        Hush proxy = proxy(DROP_ALL + "\nadmin.token-file = token");
        Wire client = login(proxy.port());
        try {
            open(proxy, "?view=tail");
            awaitText("#login", "Admin token");
            press("first", Keys.ENTER);
            awaitTexts("#tail-state", "live");
            client.query("select say('notice', 'the salary is secret')");
            find(".tail button").click();
            awaitText("#opened", "salary");

            scratch.write("token", "second");
            proxy.program().reload();
            awaitText("#login", "no longer takes the token");
            press("wrong", Keys.ENTER);
            awaitText("#login", "Wrong token");
            assertThat(browser.getPageSource()).doesNotContain("salary", "say:7");
            press("second", Keys.ENTER);
            awaitText("#tail", "Nothing yet");
        } finally {
            proxy.reconfigure("");
        }
    }

    @Test
    void hiddenTailsLeaveTheBrowsersConnectionsToTheTabInSight() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        String first = browser.getWindowHandle();
        open(proxy, "?view=tail");
        awaitTexts("#tail-state", "live");
        for (int tabs = 2; tabs <= 7; tabs++) {
            own(closing(browser.switchTo().newWindow(WindowType.TAB).getWindowHandle(), first));
            open(proxy, "?view=tail");
            awaitTexts("#tail-state", "live");
        }

        browser.switchTo().window(first);
        awaitText("#deaf", "did not listen from");
        login(proxy.port()).query("select say('notice', 'back again')");
        awaitText(".tail", "back again");
        assertThat(texts("#alerts p")).isEmpty();
    }

    @Test
    void noClickOnALiveTailIsLost() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        repeat(proxy.port(), "select flood(20), pg_sleep(0.1)");
        open(proxy, "?view=tail");
        find(".tail li:nth-child(10)");
        // The button goes down in the frame in which new lines are drawn, when a line that is laid out lazily cannot be
        // hit yet.
        for (int round = 0; round < 2; round++) {
            assertThat(browser.executeScript("""
                    const list = document.querySelector('.tail');
                    const { x, y } = list.getBoundingClientRect();
                    return new Promise((done) => new MutationObserver((_, watch) => {
                      watch.disconnect();
                      done(document.elementFromPoint(x + 200, y + 40).closest('.tail button') !== null);
                    }).observe(list, { childList: true }));""")).isEqualTo(true);
        }
        new Actions(browser)
                .moveToLocation(300, (int) number("document.querySelector('.tail').getBoundingClientRect().y") + 40)
                .clickAndHold()
                .pause(600)
                .release()
                .perform();
        awaitText("#opened", "processing row");
    }

    @Test
    void aReplicaThatIsMissingYoungOrGoneIsSaidToBe() throws Exception {
        Hush peer = proxy("");
        int absent = Machine.freePort();
        Hush proxy = proxy("admin.peers = [" + peer.admin().port() + ", " + absent + "]");
        open(proxy, "?view=statement&id=0123456789abcdef");
        awaitText("main", "This statement is not known, on the replicas that answer.");
        tab("Floods");
        awaitText("main", "No flood has been seen, on the replicas that answer.");
        tab("Sessions");
        awaitText("main", "Nobody is logged in, on the replicas that answer.");

        login(peer.port()).query("select flood(3)");
        amendAnswers("api/statements", "data.replicas[0].uptime_millis += 60000");
        tab("Traffic");
        awaitText("#statements", "So these are too low: they leave out ");

        proxy.reconfigure("");
        awaitText("#alerts", "A replica has left", ":" + peer.admin().port() + " has not been in these figures since");
        awaitText("main", "No traffic yet. Connect");
    }

    @Test
    void theFiguresOfAKilledProxyAreMarkedAsOldWhereverOneLooks() throws Exception {
        String settings = "admin.address = " + Machine.freePort();
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), settings));
        manySites(login(proxy.port()), 30, 1);
        login(proxy.port()).send(Frame.query("select flood(100), pg_sleep(0.1) from generate_series(1, 10000)"));
        browser.get(proxy.admin().url("/"));
        awaitText("#sites tbody tr:first-child", "flood:4", "B/s");
        assertThat(find("#sites .now").getCssValue("text-decoration-line")).isEqualTo("none");
        String since = texts("#since").get(0);

        proxy.process().signal("KILL");
        awaitText("#alerts", "These figures are old, from ", "The proxy does not answer");
        browser.executeScript("scrollTo(0, document.body.scrollHeight)");
        assertThat(inSight("header")).isFalse();
        assertThat(inSight("#alerts p")).isTrue();
        assertThat(find("#sites .now").getCssValue("text-decoration-line")).isEqualTo("line-through");

        own(new ProxyProcess(POSTGRES.port(), settings));
        awaitText("#alerts", "The proxy has restarted");
        String now = texts("#since").get(0);
        assertThat(now).startsWith("Counting since ").isNotEqualTo(since);
        awaitText("#alerts", "began again at " + now.substring("Counting since ".length()));
        awaitText("#sites", "No notices yet");
    }

    @Test
    void aSelectionAndASlowClickOutlastRowsThatChangePlaces() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        client.query("select flood(100), say('notice', 'hello')");
        open(proxy, "");
        awaitTexts(NAMES, "flood:4", "say:7");

        browser.executeScript("getSelection().selectAllChildren(arguments[0])", find("tr:nth-child(2) strong"));
        client.query("select say('notice', 'hello', 1000)");
        awaitTexts(NAMES, "say:7", "flood:4");
        assertThat(browser.executeScript("return getSelection().toString()")).isEqualTo("say:7");

        new Actions(browser).clickAndHold(find(".copy")).perform();
        client.query("select flood(10000)");
        browser.executeScript("performance.clearResourceTimings()");
        waiting()
                .until(() -> number(
                                "performance.getEntriesByType('resource').filter(each => /offenders/.test(each.name)).length")
                        >= 2);
        new Actions(browser).release().perform();
        awaitText("dialog", "A rule for say:7", "Copied.");
        assertThat(inSight("#paste-0 .answer")).isTrue();
        awaitTexts(NAMES, "flood:4", "say:7");
    }

    @Test
    void whatIsCutNowFollowsTheModeAtOnce() throws Exception {
        Hush proxy = proxy("mode = observe\n" + DROP_ALL);
        login(proxy.port(), "application_name", "loader").query("select flood(20000)");
        repeat(proxy.port(), "select flood(3), pg_sleep(0.1)");
        open(proxy, "");
        awaitTexts("#sites .cut", "0% would cut 100%");
        find(NAMES).click();
        awaitText("#ruling", "would take it all");

        proxy.reconfigure(DROP_ALL);
        awaitText("#ruling", "takes it all");
        tab("Sites");
        awaitTexts("#sites .cut", "100%");
        Map<String, Object> row = offenders(proxy).get(0);
        assertThat(((Number) row.get("suppressed_bytes")).longValue())
                .isLessThan(((Number) row.get("bytes")).longValue() / 2);
    }

    @Test
    void eachTextIsIsolatedAndLegible() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        own(() -> POSTGRES.sql("drop function \"שלום\"; drop role \"مرحبا\""));
        POSTGRES.sql("""
                create role "مرحبا" login;
                create function "שלום"() returns void language plpgsql as $$ begin
                  raise notice '%', E'paid \\u202Eevil\\x07\\x1b \\u2066 עולם <img src=x onerror=document.title=location>';
                end $$""");
        Wire client = login(
                proxy.port(), "user", Frame.query("مرحبا").body().replace("\0", ""), "application_name", "<b>app</b>");
        client.query("select \"שלום\"() from generate_series(1, 2000)");

        open(proxy, "");
        awaitText("#sites tbody", "paid U+202Eevil", "U+0007", "U+001B", "U+2066 עולם <img src=x", "<b>app</b>");
        assertTextsAreHarmless();
        // Without isolation the line number or the neighbours of a name in Hebrew or Arabic would change sides.
        assertThat(browser.executeScript("""
                const lefts = [...document.querySelectorAll('#sites tbody small.clamped bdi')].map(each => each.getBoundingClientRect().left);
                return lefts.length > 3 && lefts.every((left, i) => i === 0 || left > lefts[i - 1]);
                """)).isEqualTo(true);
        assertThat(find("#sites tbody small bdi").getCssValue("direction")).isEqualTo("rtl");
        find(NAMES).click();
        awaitText("#recent", "paid U+202EevilU+0007U+001B");
        assertTextsAreHarmless();
        tab("Tail");
        awaitTexts("#tail-state", "live");
        client.query("select \"שלום\"()");
        find(".tail button").click();
        awaitText("#opened", "paid U+202EevilU+0007U+001B", "<b>app</b>");
        assertTextsAreHarmless();
    }

    @Test
    void anAdminAddressThatIsNotLoopbackNeedsTheTokenAndNoClipboard() throws Exception {
        String everywhere = "admin.address = \"0.0.0.0:0\"\n";
        Hush proxy = proxy(everywhere);
        login(proxy.port()).query("select flood(300)");
        browser.get(proxy.admin().url("/").replace("127.0.0.1", Browser.ELSEWHERE));
        awaitText("#alerts", "on an admin address that is not loopback it needs admin.token-file");

        scratch.write("token", "right");
        proxy.reconfigure(everywhere + "admin.token-file = token");
        awaitText("#login", "Admin token");
        assertThat(find("#refusal").getText()).isEmpty();
        for (String wrong : List.of("wrong", "пароль", "x".repeat(7990), "x".repeat(9000))) {
            browser.executeScript("arguments[0].textContent = ''", find("#refusal"));
            browser.executeScript("arguments[0].value = arguments[1]", find("#token"), wrong);
            press(Keys.ENTER);
            awaitText("#login", "Wrong token");
        }
        browser.executeScript("sessionStorage.setItem('token', 'x'.repeat(9000))");
        browser.navigate().refresh();
        awaitText("#login", "no longer takes the token");
        press("right", Keys.ENTER);
        awaitTexts(NAMES, "flood:4");

        assertThat(browser.executeScript("return 'clipboard' in navigator")).isEqualTo(false);
        browser.executeScript("document.execCommand = () => false");
        find(".copy").sendKeys(Keys.ENTER);
        awaitText("dialog .answer", "Selected. Copy it with");
        assertThat(inSight("#paste-0 .answer")).isTrue();
        assertThat((String) browser.executeScript("return getSelection().toString()"))
                .contains("hush-flood-");
        press(Keys.ESCAPE);
        tab("Tail");
        awaitTexts("#tail-state", "live");
    }

    @Test
    void manySessionsWithLongNamesCanBeReadOnAPhone() throws Exception {
        Hush proxy = proxy("");
        String application = "nightly_reconciliation_of_orders_and_invoices_for_all_regions_7";
        for (int i = 0; i < 27; i++) {
            login(proxy.port(), "application_name", application).query("select flood(" + (i == 0 ? 2000 : 1) + ")");
        }
        screen(320, 640);
        open(proxy, "?view=sessions");
        awaitTexts("#shown", "25 of 27");
        assertThat(find("#sessions a[href*=application] bdi").getText())
                .isEqualTo(application)
                .hasSize(63);
        assertThat(number("arguments[0].getClientRects().length", find("#sessions a[href*=application] bdi")))
                .isBetween(1.0, 3.0);
        find("#next").click();
        awaitTexts("#shown", "26–27 of 27");

        for (String view : List.of("Sessions", "Floods", "Rules", "Routes", "Sites")) {
            tab(view);
            find("#" + view.toLowerCase(Locale.ROOT).replace("rules", "rules-0") + " tbody tr");
            assertThat(number("document.documentElement.scrollWidth")).as(view).isLessThanOrEqualTo(320);
        }
        find(NAMES).click();
        awaitText("#receivers", application);
        assertThat(number("document.documentElement.scrollWidth")).isLessThanOrEqualTo(320);
    }

    private static AutoCloseable closing(String tab, String next) {
        return () -> {
            browser.switchTo().window(tab).close();
            browser.switchTo().window(next);
        };
    }

    private static String clock(String instant) {
        return DateTimeFormatter.ofPattern("HH:mm:ss")
                .format(Instant.parse(instant).atZone(ZoneId.systemDefault()));
    }

    private static void assertTextsAreHarmless() {
        assertThat(find("main").getDomProperty("textContent")).doesNotContainPattern("[\\p{Cf}\\p{Cc}&&[^\\n]]");
        assertThat(texts("main img, main b")).isEmpty();
        assertThat(browser.getTitle()).endsWith(" · pghush");
    }
}
