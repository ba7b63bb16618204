package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pghush.lab.demo.Shop;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Wire;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;

/** The page's views of the traffic. */
class TrafficPageIT extends PageRig {
    @Test
    void aShortenedStatementKeepsItsOwnFromAndNotAFunctions() throws Exception {
        Hush proxy = proxy("");
        Sql.value(
                proxy.port(),
                "select relname, relkind, relpages, reltuples, relowner, relnamespace, relam, extract(year from now()), oid"
                        + " from pg_class limit 1");
        open(proxy, "?view=traffic");
        awaitText("main", "… from pg_class limit ?");
    }

    @Test
    void thePictureLeadsFromAnApplicationToAStatementAndItsColumn() throws Exception {
        Shop.install(POSTGRES);
        own(() -> POSTGRES.sql("drop table products, jobs"));
        Hush proxy = proxy("");
        open(proxy, "?view=traffic");
        awaitText("main", "No traffic yet");
        Shop.run(proxy.port(), false);
        awaitTexts("#findings .pill", "wide-column", "empty-polling", "connection-churn");
        assertThat(inSight("#findings .finding")).isTrue();
        assertThat(find("#picture").getText())
                .containsSubsequence("shop-web", "select * from products", "embedding", "shop-worker");
        long all = proxy.program().traffic().totals().bytes();
        long embedding = proxy.program()
                .traffic()
                .statements()
                .rows()
                .get(0)
                .columns()
                .get(0)
                .bytes();
        // The findings can all be there before the page has heard of the last sessions.
        waiting()
                .untilAsserted(() -> assertThat(number(
                                "document.querySelector('#picture .kind-rows rect').getBoundingClientRect().height"))
                        .isCloseTo(300.0 * embedding / all, within(2.0)));

        find("#search").sendKeys("LOCKED");
        awaitTexts("#shown", "1 of 1");
        awaitTexts("#findings .pill", "empty-polling");
        assertThat(find("#picture").getText()).contains("shop-worker").doesNotContain("shop-web");

        open(proxy, "?view=traffic");
        find("#picture .kind-application rect").click();
        awaitText(".chip", "application: shop-web");
        awaitTexts("#shown", "1 of 1");
        find("#picture .kind-rows rect").click();
        browser.navigate().refresh();
        awaitText(".sender", "shop-web", "wide-column", "route=/search", "embedding");
        assertThat(texts("nav [aria-current]")).containsExactly("Traffic");

        screen(360, 640);
        for (int step = 0; step < 2; step++, tab("Traffic")) {
            find("td");
            assertThat(number("document.documentElement.scrollWidth")).isLessThanOrEqualTo(360);
        }
    }

    @Test
    void aStatementAndTheSitesOfItsNoticesLeadToEachOtherAndNamesStayText() throws Exception {
        Hush proxy = proxy("");
        Wire client = login(proxy.port(), "application_name", "<i>app");
        client.query("select flood(5) as \"<img src=x>\", repeat('x', 9000) as \"<b>\"");
        client.query("select 1");
        open(proxy, "");
        find("#headline").findElement(By.partialLinkText("other bytes")).click();
        awaitText("#statements", "\"<img src=x>\"", "<i>app", "<b>");
        assertThat(browser.findElements(By.cssSelector("main :is(img, i, b)"))).isEmpty();

        find("#statements").findElement(By.linkText("flood:4")).click();
        find("#calls .toolbar a").click();
        awaitTexts("#shown", "1 of 1");
        awaitText("#statements td", "select flood(?)");
        open(proxy, "?view=traffic&offset=50");
        awaitText("#statements", "The list ends before this page");
    }

    @Test
    void whatItCannotKnowIsSaid() throws Exception {
        Hush proxy = proxy("traffic.enabled = false");
        login(proxy.port()).query("select 1");
        open(proxy, "?view=traffic");
        awaitText("main", "Statements are not counted");
        open(proxy, "?view=statement&id=0123456789abcdef");
        awaitText("main", "This statement is not known. Statements are not counted");
    }
}
