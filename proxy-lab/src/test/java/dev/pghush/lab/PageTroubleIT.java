package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.InForce;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** The page when things go wrong or change under the reader, and with data that is hard to show. */
class PageTroubleIT extends PageRig {
    @Test
    void aStoppedDatabaseAndARefusedFileAreShownWithTheirCauses() throws Exception {
        Hush proxy = proxy("");
        open(proxy, "?view=sessions");
        POSTGRES.stop("fast");
        try {
            assertThat(connect(proxy.port()).send(Wire.startup(0)).read().type())
                    .isEqualTo('E');
        } finally {
            POSTGRES.start();
        }
        proxy.reconfigure("rules = [{ name = typo, action = dorp }]");
        awaitText("#alerts", "found no database", "127.0.0.1:" + POSTGRES.port(), "refused");
        awaitText("#alerts", "The reload failed", proxy.file() + ":5", "dorp");

        login(proxy.port());
        proxy.reconfigure("");
        awaitTexts("#alerts p");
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
    void aRuleThatIsPastedAsToldIsOneRuleMore() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port());
        client.query("select flood(300), say('notice', " + AttributionIT.HOSTILE + ", 3)");
        String both = "select flood(1), say('notice', " + AttributionIT.HOSTILE + ")";
        assertThat(notices(client.query(both))).contains(row(1)).hasSize(2);
        List<String> defaults = ruleNames(proxy, "default");
        assertThat(defaults).contains("flood-guard");

        paste(proxy, "flood:4", "at the end of the configuration file", file -> file + clipboard());
        List<String> one = ruleNames(proxy, "default");
        assertThat(one.subList(1, one.size())).isEqualTo(defaults);

        paste(proxy, "say:7", "opens the rules, at " + proxy.file() + ":8.", file -> afterBracket(file, 8));
        List<String> two = ruleNames(proxy, "default");
        assertThat(two.subList(1, two.size())).isEqualTo(one);
        assertThat(notices(client.query(both))).isEmpty();

        press(Keys.ESCAPE);
        find(".copy").click();
        awaitText("dialog", "The rules have it already, as " + two.get(0), "below a rule", "Save the file before");
    }

    @Test
    void aRouteWithRulesOfItsOwnGetsTheRuleThere() throws Exception {
        int port = Machine.freePort();
        Hush proxy = proxy("""
                routes = [
                  { name = plain }
                  { name = own, listen.address = %d, rules = [{ name = kept, action = pass }] }]""".formatted(port));
        login(port).query("select flood(300)");
        List<String> defaults = ruleNames(proxy, "plain");

        paste(proxy, "flood:4", "of the route own, at " + proxy.file() + ":7.", file -> afterBracket(file, 7));
        assertThat(ruleNames(proxy, "own")).hasSize(2).endsWith("kept");
        assertThat(ruleNames(proxy, "plain")).isEqualTo(defaults);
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
        assertThat(inSight("dialog .answer")).isTrue();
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
        browser.get(proxy.admin().url("/").replace("127.0.0.1", ELSEWHERE));
        awaitText("#alerts", "on an admin address that is not loopback it needs admin.token-file");

        scratch.write("token", "right");
        proxy.reconfigure(everywhere + "admin.token-file = token");
        awaitText("#login", "Admin token");
        assertThat(find("#refusal").getText()).isEmpty();
        for (String wrong : List.of("wrong", "пароль", "x".repeat(7990), "x".repeat(9000))) {
            browser.executeScript("arguments[0].textContent = ''", find("#refusal"));
            browser.executeCdpCommand("Input.insertText", Map.of("text", wrong));
            press(Keys.ENTER);
            awaitText("#login", "Wrong token");
        }
        browser.executeScript("sessionStorage.setItem('token', 'x'.repeat(9000))");
        browser.navigate().refresh();
        awaitText("#login", "Wrong token");
        press("right", Keys.ENTER);
        awaitTexts(NAMES, "flood:4");

        assertThat(browser.executeScript("return 'clipboard' in navigator")).isEqualTo(false);
        browser.executeScript("document.execCommand = () => false");
        find(".copy").sendKeys(Keys.ENTER);
        awaitText("dialog .answer", "Selected. Copy it with");
        assertThat(inSight("dialog .answer")).isTrue();
        assertThat((String) browser.executeScript("return getSelection().toString()"))
                .contains("pghush.rules = [", "hush-flood-", "flood-guard");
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
        assertThat(find("#sessions td small bdi").getText())
                .isEqualTo(application)
                .hasSize(63);
        assertThat(number("arguments[0].getClientRects().length", find("#sessions td small bdi")))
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

    private static void assertTextsAreHarmless() {
        assertThat(find("main").getDomProperty("textContent")).doesNotContainPattern("[\\p{Cf}\\p{Cc}&&[^\\n]]");
        assertThat(texts("main img, main b")).isEmpty();
        assertThat(browser.getTitle()).endsWith(" · pghush");
    }

    /** Copies the rule for a site, checks the instruction, and saves the file as {@code edit} changes it. */
    private static void paste(Hush proxy, String site, String instruction, UnaryOperator<String> edit)
            throws IOException {
        open(proxy, "?q=" + site);
        browser.setPermission("clipboard-read", "granted");
        find(".copy").click();
        awaitText("dialog", "A rule for " + site, instruction, "Copied.");
        Files.writeString(proxy.file(), edit.apply(Files.readString(proxy.file())));
        proxy.program().reload();
        assertThat(inForce(proxy).reloadProblems()).isEmpty();
    }

    private static String afterBracket(String file, int line) {
        List<String> lines = file.lines().toList();
        int at = file.indexOf(lines.get(line - 1)) + lines.get(line - 1).indexOf('[') + 1;
        return file.substring(0, at) + clipboard() + file.substring(at);
    }

    private static String clipboard() {
        return (String) browser.executeScript("return navigator.clipboard.readText()");
    }

    private static List<String> ruleNames(Hush proxy, String route) throws IOException {
        return inForce(proxy).routes().stream()
                .filter(each -> each.name().equals(route))
                .flatMap(each -> each.rules().stream())
                .map(InForce.Rule::name)
                .toList();
    }
}
