package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.proxy.ProxyProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.Keys;
import org.openqa.selenium.chrome.ChromeDriver;

/** Measures the page with 1,000 sites and a flood. No build runs it: docs/performance.md has the command. */
class PageBench extends PageRig {
    private static final int SECONDS_A_VIEW = Integer.getInteger("page.seconds", 120);
    private static final int READINGS = 4;

    /** Notes for each key the time to the next frame, and to the frame after the count of sites has changed. */
    private static final String STOPWATCH = """
            window.timing = null;
            const afterFrame = (done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
            addEventListener('keydown', ({ timeStamp }) => {
              const shown = new Promise(afterFrame);
              const found = new Promise((done) => {
                const watch = new MutationObserver(() => { watch.disconnect(); afterFrame(done); });
                watch.observe(document.querySelector('#shown'), { subtree: true, characterData: true });
              });
              window.timing = Promise.all([shown, found]).then((times) => times.map((time) => time - timeStamp));
            });
            """;

    /** Only Chromium tells its memory. */
    static Stream<Browser> browsers() {
        return Stream.of(Browser.CHROMIUM);
    }

    @Test
    @Timeout(7200)
    void keystrokesAndMemory() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), ""));
        manySites(login(proxy.port()), 999, 3);
        repeat(proxy.port(), "select flood(5000), pg_sleep(0.05)");
        browser.get(proxy.admin().url("/"));
        awaitTexts("#shown", "25 of 1,000");
        find("#search").sendKeys("many.f");
        awaitTexts("#shown", "25 of 999");

        browser.executeScript(STOPWATCH);
        List<Double> shown = new ArrayList<>();
        List<Double> found = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            press(i % 2 == 0 ? String.valueOf(1 + i % 9) : Keys.BACK_SPACE);
            List<?> times = (List<?>) browser.executeScript("return timing");
            shown.add(((Number) times.get(0)).doubleValue());
            found.add(((Number) times.get(1)).doubleValue());
        }
        print("key to its letter on the screen", shown);
        print("key to its results on the screen", found);

        for (String view : List.of("Sites", "Tail")) {
            tab(view);
            List<String> readings = new ArrayList<>();
            for (int i = 0; i < READINGS; i++) {
                Thread.sleep(Duration.ofSeconds(SECONDS_A_VIEW).toMillis() / READINGS);
                readings.add(memory());
            }
            System.out.printf("%s, over %d s: %s%n", view, SECONDS_A_VIEW, String.join("; ", readings));
            assertThat(texts("#alerts p")).isEmpty();
        }
        awaitText("#lost", "came too fast");
    }

    private static void print(String what, List<Double> millis) {
        List<Double> sorted = millis.stream().sorted().toList();
        System.out.printf(
                "%s: median %.0f ms, 95th percentile %.0f ms, worst %.0f ms%n",
                what,
                sorted.get(sorted.size() / 2),
                sorted.get(sorted.size() * 95 / 100),
                sorted.get(sorted.size() - 1));
    }

    private static String memory() {
        ((ChromeDriver) browser).executeCdpCommand("HeapProfiler.collectGarbage", Map.of());
        return "%.2f MB and %s nodes"
                .formatted(
                        ((Number) ((ChromeDriver) browser)
                                                .executeCdpCommand("Runtime.getHeapUsage", Map.of())
                                                .get("usedSize"))
                                        .doubleValue()
                                / 1e6,
                        ((ChromeDriver) browser)
                                .executeCdpCommand("Memory.getDOMCounters", Map.of())
                                .get("nodes"));
    }
}
