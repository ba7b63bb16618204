package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.run.Pghush;
import java.io.IOException;
import java.net.URI;
import java.net.URLConnection;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class PrometheusIT extends Rig {
    private static final String SCRAPE_HEADER = "X-Prometheus-Scrape-Timeout-Seconds";
    private static final Path FILES = Machine.checkout().resolve("deploy/helm/pghush/files");

    @Test
    void eachAlertFiresAndStaysQuiet() throws Exception {
        assertThat(Child.run(
                        "promtool",
                        "test",
                        "rules",
                        Machine.checkout()
                                .resolve("deploy/prometheus/rules.test.yaml")
                                .toString()))
                .contains("SUCCESS");
    }

    @Test
    void everyQueryOfTheDashboardTheAlertsAndTheManualHasItsTrueValueOnAFreshProxyAndAcrossARestart() throws Exception {
        int adminPort = Machine.freePort();
        String settings = listenerTls(SERVER) + """
                listen.tls.required = false, admin.address = %d, limits.connections = 10, summary.enabled = false
                rules = [{ name = w, action = drop, mode = observe }, { name = d, action = first, count = 5 }]
                mutes = [{ name = m, match.application = link, sample = 2 }]
                routes = [{ name = up }, { name = down, upstream.address = %d }]
                """.formatted(adminPort, Machine.freePort());
        Admin prometheus = new Admin(Machine.freePort());
        for (int life = 1; life <= 2; life++) {
            // All of it happens before the first scrape, and the second life ends on the same figures as the first.
            Path file = scratch.write("pghush.conf", ProxyProcess.file(POSTGRES.port(), settings));
            try (Pghush program = new Pghush(new ConfigSource(file, Map.of(), Map.of()))) {
                Hush proxy = new Hush(program, file, POSTGRES.port());
                Map<String, Double> expected = oneShortFlood(proxy, life);
                assertThat(Child.run(
                                "sh",
                                "-c",
                                "promtool check metrics < "
                                        + scratch.write("metrics", proxy.admin().get("/metrics"))))
                        .isEmpty();
                try (Child scraper = prometheus(prometheus.port(), adminPort)) {
                    for (String query : queries()) {
                        double wanted = expected.entrySet().stream()
                                .filter(each -> query.contains(each.getKey()))
                                .findFirst()
                                .orElseThrow(() -> new AssertionError("no value is expected of " + query))
                                .getValue();
                        await(query + " in life " + life)
                                .atMost(Duration.ofSeconds(90))
                                .pollInterval(Duration.ofMillis(50))
                                .ignoreExceptions()
                                .untilAsserted(() -> {
                                    double value = sum(prometheus, query);
                                    if (Double.isNaN(wanted)) {
                                        assertThat(value).isPositive();
                                    } else {
                                        assertThat(value).isCloseTo(wanted, withinPercentage(3));
                                    }
                                });
                    }
                    scraper.signal("TERM");
                    scraper.succeed();
                }
            }
        }
    }

    @Test
    void whatTheManualCallsSavedIsNetOfTheSummaries() throws Exception {
        Hush proxy = proxy("rules = [{ name = all, action = drop }]");
        String sql = "select flood(5)";
        double direct = login(POSTGRES.port()).send(Frame.query(sql)).weigh('N');
        double summary = login(proxy.port()).send(Frame.query(sql)).weigh('N');
        assertThat(summary).isPositive();
        await().until(proxy.admin()::balanced);
        String query = queries().stream()
                .filter(each -> each.contains("[30d]"))
                .findFirst()
                .orElseThrow();
        String test = """
                tests:
                  - interval: 1d
                    input_series:
                      - { series: pghush_notices_received_bytes_total, values: 0x15 %dx15 }
                      - { series: pghush_notices_forwarded_bytes_total, values: 0x15 %dx15 }
                    promql_expr_test:
                      - { expr: 'abs((%s) * 1e9 / %s - 1) < bool 0.05', eval_time: 30d, exp_samples: [{ labels: '{}', value: 1 }] }
                evaluation_interval: 1d
                """.formatted(
                        proxy.admin().metric("pghush_notices_received_bytes_total"),
                        proxy.admin().metric("pghush_notices_forwarded_bytes_total"),
                        query.strip(),
                        direct - summary);
        assertThat(Child.run(
                        "promtool",
                        "test",
                        "rules",
                        scratch.write("saved.yaml", test).toString()))
                .contains("SUCCESS");
    }

    @Test
    void twoServersAtOneAddressBothSeeTheZeroInBooksThatBalance() throws Exception {
        Hush proxy = proxy("");
        Wire session = login(proxy.port());
        for (String level : List.of("notice", "warning", "info")) {
            session.query("select flood(1000), say('" + level + "', 'hello', 1000)");
            for (int server = 0; server < 2; server++) {
                assertThat(scrape(proxy.admin()))
                        .containsPattern("pghush_notices_received_total.*severity=\"" + level + "\".* 0.0\n")
                        .matches(Admin::balanced);
            }
        }
    }

    @Test
    void aScrapeThatWasGivenUpDoesNotUseUpTheZero() throws Exception {
        ProxyProcess proxy = own(new ProxyProcess(POSTGRES.port(), ""));
        scrape(proxy.admin());
        scrape(proxy.admin());
        Sql.value(proxy.port(), "select flood(10)");
        proxy.process().signal("STOP");
        try (Wire impatient = Wire.connect(proxy.admin().port())) {
            impatient.send("GET /metrics HTTP/1.1\r\n" + SCRAPE_HEADER + ": 1\r\n\r\n");
        } finally {
            proxy.process().signal("CONT");
        }
        assertThat(scrape(proxy.admin())).containsPattern("pghush_notices_received_total.* 0.0\n");
        assertThat(scrape(proxy.admin())).containsPattern("pghush_notices_received_total.* 0.0\n");
        assertThat(scrape(proxy.admin())).containsPattern("pghush_notices_received_total.* 10.0\n");
    }

    private static String scrape(Admin admin) throws IOException {
        URLConnection scrape = URI.create(admin.url("/metrics")).toURL().openConnection();
        scrape.setRequestProperty(SCRAPE_HEADER, "10");
        return new String(scrape.getInputStream().readAllBytes(), UTF_8);
    }

    /** Returns what each query must give after so many such floods, by a text that is in it. The first that fits counts. */
    @SuppressWarnings("JavaUtilDate") // That is what a certificate gives.
    private Map<String, Double> oneShortFlood(Hush proxy, int floods) throws Exception {
        String sql = "select flood(10000), repeat('x', 500000)";
        List<Frame> direct = login(POSTGRES.port()).query(sql);
        double notices = direct.stream()
                .filter(frame -> frame.type() == 'N')
                .mapToInt(frame -> frame.wire().length())
                .sum();
        double all = direct.stream().mapToInt(frame -> frame.wire().length()).sum();
        double passed = login(proxy.port("up"), "application_name", "etl")
                .send(Frame.query(sql))
                .weigh('N');
        assertThat(error(connect(proxy.port("down")).send(Wire.startup(0)).answer()))
                .startsWith("57P03");
        try (Wire failing = Wire.login(proxy.port("up"))) {
            failing.query("select 1 / 0");
        }
        double ofALink =
                login(POSTGRES.port()).send(Frame.query("select flood(1)")).weigh('N');
        for (int link = 0; link < 2; link++) {
            login(proxy.port("up"), "application_name", "link").query("select flood(1)");
        }
        Files.writeString(proxy.file(), "nonsense");
        await().until(() -> proxy.admin().metric("pghush_config_reloads_total", "failure") == 1);
        double cut = notices - passed;
        double perSecond = floods / 300.0;
        long expiry = SERVER.certificate().getNotAfter().getTime();

        Map<String, Double> expected = new LinkedHashMap<>();
        expected.put("notice_share", notices / all);
        expected.put("/ sum(rate(pghush_upstream_received", notices / all);
        expected.put("/ sum by (namespace, job) (job_kind", notices / all);
        expected.put("/ sum(rate(pghush_notices_received_bytes", 1.0);
        expected.put("pghush_upstream_received_bytes", all * perSecond);
        expected.put("pghush_upstream_message_bytes", all * perSecond);
        expected.put("pghush_statement_bytes", all * floods);
        expected.put("pghush_statement_calls", 4 * perSecond);
        expected.put("pghush_errors", perSecond);
        expected.put("forwarded_bytes_total[30d]", cut * floods / 1e9);
        expected.put("outcome=\"suppressed\"}[30d]", cut * floods / 1e9);
        expected.put("outcome=\"suppressed\"", cut * floods);
        expected.put("increase(pghush_site", notices * floods);
        expected.put("[1d])) / 1e9", cut * floods / 1e9);
        expected.put("increase(pghush_notices_suppressed", cut * floods);
        expected.put("rate(pghush_notices_suppressed", cut * perSecond);
        expected.put("rate(pghush_notices_forwarded", passed * perSecond);
        Stream.of("site_notices", "function_notices", "notices_received_bytes", "notices_suppressible")
                .forEach(name -> expected.put(name, notices * perSecond));
        expected.put("pghush_notices_received", 10_000 * perSecond);
        expected.put("pghush_mute_avoided", ofALink * floods);
        expected.put("absent(", 0.0);
        expected.put("pghush_build_info", 1.0);
        expected.put("pghush_buffered_bytes", 0.0);
        expected.put("pghush_sessions_limit", 0.3);
        expected.put("pghush_sessions_active", 3.0);
        expected.put("pghush_config_reloads_total", (double) floods);
        expected.put("pghush_config_last_reload_successful", 0.0);
        expected.put("pghush_upstream_connect_failures_total", (double) floods);
        expected.put("pghush_sessions_closed_total", 2 * perSecond);
        // Each of the two routes has the certificate.
        expected.put("pghush_certificate_expiry", 2 * (expiry - System.currentTimeMillis()) / 1000.0);
        // These depend on the machine.
        Stream.of("pghush_upstream_connect_seconds", "process_cpu", "jvm_memory")
                .forEach(name -> expected.put(name, Double.NaN));
        return expected;
    }

    /** The dashboard's have a range of five minutes, and an alert's is the figure that it compares. */
    private static List<String> queries() throws IOException {
        List<String> queries =
                new ArrayList<>(matches(Machine.checkout().resolve("docs/metrics.md"), "(?s)```promql\n(.*?)```"));
        matches(FILES.resolve("dashboard.json"), "\"expr\": \"(.*)\",")
                .forEach(query -> queries.add(
                        query.replace("\\\"", "\"").replace("$job", "pghush").replaceAll("\\$__\\w+", "5m")));
        matches(FILES.resolve("rules.yaml"), "expr: \\|?((?:.*\n {10})*.*)")
                .forEach(query -> queries.add(query.replaceAll(" (>|<|==) [0-9][0-9.* ]*", " ")
                        // This one compares nothing, and gives nothing while a proxy is there.
                        + (query.contains("absent(") ? " or vector(0)" : "")));
        assertThat(queries).hasSizeGreaterThan(30);
        return queries;
    }

    private Child prometheus(int port, int target) throws IOException {
        String settings = Files.readString(Machine.checkout().resolve("deploy/compose/prometheus.yaml"))
                .replace("pghush:9432", "127.0.0.1:" + target)
                .replaceAll("\\d+s", "200ms")
                .replace("rules.yaml", FILES.resolve("rules.yaml").toString());
        return new Child(
                        "prometheus",
                        "--config.file=" + scratch.write("prometheus.yaml", settings),
                        "--storage.tsdb.path=" + scratch.path().resolve("data"),
                        "--web.listen-address=127.0.0.1:" + port)
                .awaitPort(port);
    }

    private static double sum(Admin prometheus, String query) throws IOException {
        return Pattern.compile("\"value\":\\[[0-9.]+,\"([^\"]+)\"")
                .matcher(prometheus.get("/api/v1/query?query=" + URLEncoder.encode(query, UTF_8)))
                .results()
                .mapToDouble(sample -> Double.parseDouble(sample.group(1)))
                .reduce(Double::sum)
                .orElseThrow();
    }

    private static List<String> matches(Path file, String regex) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(file))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
