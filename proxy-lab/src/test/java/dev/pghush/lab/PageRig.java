package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import org.openqa.selenium.By;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * Runs a class of tests in each browser, which all its tests share. After each test, the page's scripts must have thrown
 * nothing. {@code -Dpage.browser=firefox} chooses one.
 */
@Tag("system")
@ParameterizedClass(name = "{0}")
@MethodSource("browsers")
abstract class PageRig extends Rig {
    /** The names in the list of sites. */
    static final String NAMES = "#sites tbody strong";

    static RemoteWebDriver browser;

    @Parameter
    Browser brand;

    static Stream<Browser> browsers() {
        String only = System.getProperty("page.browser");
        return only == null ? Stream.of(Browser.values()) : Stream.of(Browser.valueOf(only.toUpperCase(Locale.ROOT)));
    }

    @BeforeParameterizedClassInvocation
    static void openBrowser(Browser brand) {
        browser = brand.start();
    }

    @AfterParameterizedClassInvocation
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
        assertThat(brand.takeErrors(browser)).isEmpty();
    }

    /** Each look at the page is work for the browser, so this looks less often than other tests do. */
    static ConditionFactory waiting() {
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .atMost(Duration.ofMinutes(1));
    }

    void screen(int width, int height) {
        brand.screen(browser, width, height);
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

    /** Lets the page's script change each answer of a path, as {@code data}, for what would take minutes to come about. */
    static void amendAnswers(String path, String statements) {
        browser.executeScript("""
                const real = window.fetch;
                window.fetch = async (path, options) => {
                  const response = await real(path, options);
                  if (!path.startsWith('%s')) return response;
                  const data = await response.json();
                  %s;
                  return Response.json(data);
                };""".formatted(path, statements));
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
