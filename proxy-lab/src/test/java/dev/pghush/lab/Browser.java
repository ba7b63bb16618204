package dev.pghush.lab;

import dev.pghush.lab.os.Machine;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.openqa.selenium.bidi.browsingcontext.BrowsingContext;
import org.openqa.selenium.bidi.module.LogInspector;
import org.openqa.selenium.bidi.module.Script;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.firefox.FirefoxDriver;
import org.openqa.selenium.firefox.FirefoxOptions;
import org.openqa.selenium.firefox.GeckoDriverService;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.RemoteWebDriver;

/** What the page's tests do differently in each browser. Neither can look up a name, and so neither can leave this machine. */
enum Browser {
    CHROMIUM {
        @Override
        RemoteWebDriver start() {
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
                            "--host-resolver-rules=MAP " + ELSEWHERE
                                    + " 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
            if (Machine.root()) {
                options.addArguments("--no-sandbox");
            }
            return new ChromeDriver(
                    new ChromeDriverService.Builder()
                            .usingDriverExecutable(new File(Machine.require("chromedriver")))
                            .build(),
                    options);
        }

        @Override
        void screen(RemoteWebDriver driver, int width, int height) {
            ((ChromeDriver) driver)
                    .executeCdpCommand(
                            "Emulation.setDeviceMetricsOverride",
                            Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        }

        @Override
        String clipboard(RemoteWebDriver driver) {
            ((ChromeDriver) driver).setPermission("clipboard-read", "granted");
            return super.clipboard(driver);
        }

        @Override
        List<String> takeErrors(RemoteWebDriver driver) {
            return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                    .map(LogEntry::getMessage)
                    .filter(line -> line.contains("Uncaught") || line.contains("Content Security Policy"))
                    .toList();
        }
    },

    FIREFOX {
        @Override
        RemoteWebDriver start() {
            FirefoxOptions options = new FirefoxOptions()
                    .setBinary(Machine.require("firefox-esr"))
                    .addArguments("-headless")
                    .addPreference("network.dns.localDomains", ELSEWHERE)
                    .addPreference("network.dns.disabled", true)
                    .addPreference("network.proxy.type", 0)
                    .addPreference("network.trr.mode", 5)
                    .addPreference("dom.events.testing.asyncClipboard", true)
                    .enableBiDi();
            for (String off : List.of(
                    "app.update.auto",
                    "app.normandy.enabled",
                    "extensions.update.enabled",
                    "browser.region.update.enabled",
                    "browser.safebrowsing.malware.enabled",
                    "browser.safebrowsing.phishing.enabled",
                    "network.captive-portal-service.enabled",
                    "network.connectivity-service.enabled",
                    "datareporting.healthreport.uploadEnabled",
                    "datareporting.policy.dataSubmissionEnabled",
                    "toolkit.telemetry.unified",
                    "general.smoothScroll",
                    "dom.ipc.processPrelaunch.enabled",
                    "fission.autostart")) {
                options.addPreference(off, false);
            }
            FirefoxDriver driver = new FirefoxDriver(
                    new GeckoDriverService.Builder()
                            .usingDriverExecutable(new File(Machine.require("geckodriver")))
                            .build(),
                    options);
            new LogInspector(driver).onJavaScriptException(error -> FIREFOX_ERRORS.add(error.getText()));
            new Script(driver).addPreloadScript("""
                    () => addEventListener('securitypolicyviolation', (event) => reportError(new Error(`Blocked by ${event.violatedDirective}`)))""");
            return driver;
        }

        @Override
        void screen(RemoteWebDriver driver, int width, int height) {
            new BrowsingContext(driver, driver.getWindowHandle()).setViewport(width, height);
        }

        @Override
        List<String> takeErrors(RemoteWebDriver driver) {
            List<String> errors = new ArrayList<>(FIREFOX_ERRORS);
            FIREFOX_ERRORS.clear();
            return errors;
        }
    };

    /** To the browser this is some other machine, which gets no clipboard API. It leads to this one. */
    static final String ELSEWHERE = "pghush.test";

    private static final List<String> FIREFOX_ERRORS = new CopyOnWriteArrayList<>();

    abstract RemoteWebDriver start();

    abstract void screen(RemoteWebDriver driver, int width, int height);

    /** What scripts have thrown, and what the page's policy has blocked, since this was last asked. */
    abstract List<String> takeErrors(RemoteWebDriver driver);

    String clipboard(RemoteWebDriver driver) {
        return (String) driver.executeScript("return navigator.clipboard.readText()");
    }
}
