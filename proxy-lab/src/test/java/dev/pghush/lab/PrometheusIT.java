package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Admin;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class PrometheusIT extends Rig {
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
    void theMetricsAreCleanAndEveryQueryOfTheDashboardTheAlertsAndTheManualHasData() throws Exception {
        Hush proxy = proxy(
                listenerTls(SERVER)
                        + "listen.tls.required = false, rules = [{ name = w, action = drop, mode = observe }, { name = d, action = first, count = 5 }]");
        Callable<String> flood = () -> Sql.value(
                proxy.port(),
                Files.readString(Machine.checkout().resolve("deploy/compose/flood.sql"))
                        .replace("\\watch 1", ""));
        flood.call();
        assertThat(Child.run(
                        "sh",
                        "-c",
                        "promtool check metrics < "
                                + scratch.write("metrics", proxy.admin().get("/metrics"))))
                .isEmpty();

        Admin prometheus = new Admin(Machine.freePort());
        String settings = Files.readString(Machine.checkout().resolve("deploy/compose/prometheus.yaml"))
                .replace("pghush:9432", "127.0.0.1:" + proxy.admin().port())
                .replaceAll("\\d+s", "500ms")
                .replace("rules.yaml", FILES.resolve("rules.yaml").toString());
        own(new Child(
                        "prometheus",
                        "--config.file=" + scratch.write("prometheus.yaml", settings),
                        "--storage.tsdb.path=" + scratch.path().resolve("data"),
                        "--web.listen-address=127.0.0.1:" + prometheus.port()))
                .awaitPort(prometheus.port());

        List<String> queries = new ArrayList<>();
        queries.addAll(matches(FILES.resolve("dashboard.json"), "\"expr\": \"(.*)\",").stream()
                .map(query ->
                        query.replace("\\\"", "\"").replace("$job", "pghush").replaceAll("\\$__\\w+", "1m"))
                .toList());
        queries.addAll(matches(FILES.resolve("rules.yaml"), "\\b((?:job\\w*:)?pghush_[\\w:]+)"));
        queries.addAll(matches(Machine.checkout().resolve("docs/metrics.md"), "(?s)```promql\n(.*?)```"));
        assertThat(queries).hasSizeGreaterThan(25);
        for (String query : queries) {
            await(query).ignoreExceptions().until(() -> {
                String answer = prometheus.get("/api/v1/query?query=" + URLEncoder.encode(query, UTF_8));
                return (answer.contains("\"value\"") && !answer.contains("NaN")) || flood.call() == null;
            });
        }
    }

    private static List<String> matches(Path file, String regex) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(file))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
