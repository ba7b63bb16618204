package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.wire.Wire;
import java.io.File;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

@Tag("system")
class PageIT extends Rig {
    private ChromeDriver browser;

    @BeforeEach
    void openBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Machine.require("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--window-size=1280,900");
        if (Machine.root()) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File(Machine.require("chromedriver")))
                        .build(),
                options);
        own(browser::quit);
    }

    @Test
    void showsALiveFloodAndKeepsMarkupAsText() throws Exception {
        Hush proxy = proxy("");
        browser.get(proxy.admin().url("/"));
        awaitText("#empty", "No notices yet");
        Wire client = login(proxy.port(), "application_name", "<b>app</b>");
        client.query("select flood(30000), say('notice', " + AttributionIT.HOSTILE + ", 3)");

        awaitText("#offenders tbody tr:nth-child(2)", "<img src=x onerror=document.title=location>");
        awaitText("#offenders tbody tr", "30,000");
        awaitText("#rules tbody tr:last-child", "30,003");
        awaitText("#sessions", "<b>app</b>");
        assertThat(browser.findElements(By.cssSelector("main img, main b"))).isEmpty();
        assertThat(browser.getTitle()).isEqualTo("pghush");
        await().until(() -> (Boolean) browser.executeScript(
                "return document.querySelector('#chart polygon:last-child').getBBox().height > 5"));
        assertThat(browser.executeScript(
                        "return performance.getEntriesByType('resource').every(each => each.name.startsWith(origin))"))
                .isEqualTo(true);

        find("[data-sort=bytes]").sendKeys(Keys.ENTER);
        awaitText("#offenders tbody tr", "say:7");
        browser.setPermission("clipboard-read", "granted");
        await().ignoreExceptions()
                .untilAsserted(() -> find("#offenders tbody button").sendKeys(Keys.ENTER));
        awaitText("#copied", "Copied");
        String rule = (String) browser.executeScript("return navigator.clipboard.readText()");
        proxy.reconfigure("summary.enabled = false, rules = [" + rule + "]");
        assertThat(notices(client.query("select flood(1), say('notice', " + AttributionIT.HOSTILE + ")")))
                .containsExactly(row(1));

        String light = find("body").getCssValue("background-color");
        find("#theme").sendKeys(Keys.SPACE);
        assertThat(find("body").getCssValue("background-color")).isNotEqualTo(light);
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", true));
        assertThat(browser.executeScript("return document.documentElement.scrollWidth"))
                .isEqualTo(360L);
    }

    @Test
    void asksForTheToken() throws Exception {
        scratch.write("token", "right");
        browser.get(proxy("admin.token-file = token").admin().url("/"));
        awaitText("#login", "Admin token");
        find("#token").sendKeys("wrong", Keys.ENTER);
        awaitText("#trouble", "not the admin token");
        find("#token").sendKeys("right", Keys.ENTER);
        awaitText("#rules", "flood-guard");
    }

    private WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private void awaitText(String selector, String text) {
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(find(selector).getText()).contains(text));
    }
}
