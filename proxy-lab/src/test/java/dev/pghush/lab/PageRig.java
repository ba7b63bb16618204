package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.wire.Wire;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** One Chromium for a class of tests. After each test, the page's scripts must have thrown nothing. */
@Tag("system")
abstract class PageRig extends Rig {
    /** To the browser this is some other machine, which gets no clipboard API. It leads to this one. */
    static final String ELSEWHERE = "pghush.test";

    /** The names in the list of sites. */
    static final String NAMES = "#sites tbody strong";

    static ChromeDriver browser;

    @BeforeAll
    static void openBrowser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Machine.require("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--no-proxy-server",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-smooth-scrolling",
                        "--host-resolver-rules=MAP " + ELSEWHERE + " 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (Machine.root()) {
            options.addArguments("--no-sandbox");
        }
        browser = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(new File(Machine.require("chromedriver")))
                        .build(),
                options);
    }

    @AfterAll
    static void closeBrowser() {
        browser.quit();
    }

    @BeforeEach
    void useALaptop() {
        screen(1366, 768);
    }

    @AfterEach
    void nothingWasThrown() {
        browser.get("about:blank");
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                .extracting(LogEntry::getMessage)
                .noneMatch(line -> line.contains("Uncaught") || line.contains("Content Security Policy"));
    }

    /** Each look at the page is work for the browser, so this looks less often than other tests do. */
    static ConditionFactory waiting() {
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .atMost(Duration.ofMinutes(1));
    }

    static void screen(int width, int height) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    static void open(Hush proxy, String query) {
        browser.get(proxy.admin().url("/" + query));
    }

    static WebElement find(String selector) {
        return waiting()
                .alias(selector)
                .until(() -> browser.findElements(By.cssSelector(selector)), found -> !found.isEmpty())
                .get(0);
    }

    static void tab(String title) {
        find("nav").findElement(By.linkText(title)).click();
    }

    /** Sends keys to whatever has the focus. */
    static void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
    }

    /** What each of some elements shows, with single spaces for all white space. */
    @SuppressWarnings("unchecked")
    static List<String> texts(String selector) {
        return (List<String>) browser.executeScript(
                "return [...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility())"
                        + ".map(each => each.innerText.replace(/\\s+/g, ' ').trim())",
                selector);
    }

    static void awaitText(String selector, String... parts) {
        waiting()
                .untilAsserted(
                        () -> assertThat(String.join("\n", texts(selector))).contains(parts));
    }

    static void awaitTexts(String selector, String... all) {
        waiting().untilAsserted(() -> assertThat(texts(selector)).containsExactly(all));
    }

    /** Whether all of an element is on the screen, with nothing over its middle. */
    static boolean inSight(String selector) {
        return Boolean.TRUE.equals(browser.executeScript("""
                const box = arguments[0].getBoundingClientRect();
                return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight && box.left >= 0 && box.right <= innerWidth
                    && arguments[0].contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
                """, find(selector)));
    }

    static double number(String script, Object... arguments) {
        return ((Number) browser.executeScript("return " + script, arguments)).doubleValue();
    }

    /** Makes the functions {@code many.f1} and so on, each of which is a site, and calls each as often as its number says. */
    void manySites(Wire client, int count, int mostCalls) throws IOException, SQLException {
        own(() -> POSTGRES.sql("drop schema many cascade"));
        POSTGRES.sql("""
                create schema many;
                do $$ begin for i in 1..%d loop
                  execute format('create function many.f%%s() returns void language plpgsql as %%L', i,
                                 'begin raise notice ''step %% is done'', clock_timestamp(); end');
                end loop; end $$""".formatted(count));
        assertThat(error(client.query("""
                do $$ begin for i in 1..%d loop
                  execute format('select many.f%%s() from generate_series(1, %%s)', i, least(i, %d));
                end loop; end $$""".formatted(count, mostCalls)))).isEqualTo("no error");
    }

    /** Repeats a statement in a session of its own until the test ends, or until the result is closed. */
    AutoCloseable repeat(int port, String sql) throws IOException {
        Wire client = login(port, "application_name", "loader");
        AtomicBoolean stopped = new AtomicBoolean();
        CompletableFuture<Void> running = CompletableFuture.runAsync(
                () -> {
                    try {
                        while (!stopped.get()) {
                            client.query(sql);
                        }
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                work -> new Thread(work).start());
        return own(() -> {
            stopped.set(true);
            running.join();
        });
    }
}
