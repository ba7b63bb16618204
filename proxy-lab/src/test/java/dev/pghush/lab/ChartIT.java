package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.config.Settings;
import dev.pghush.server.config.StartupSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code helm template} makes of values, with the proxy's own reader as the oracle. */
@Tag("system")
class ChartIT extends Rig {
    private static final String ROUTE = "{ name: a, port: 6433, upstream: a }";

    /** The Deployment's text, and the file that its pods would read. */
    private record Rendered(String deployment, Settings settings) {
        List<String> routes() {
            return settings.live().routes().stream()
                    .map(route -> route.name()
                            + route.listen()
                            + route.upstream()
                            + route.rules().mode())
                    .toList();
        }

        int grace() {
            return Integer.parseInt(deployment.replaceFirst("(?s).*terminationGracePeriodSeconds: (\\d+).*", "$1"));
        }
    }

    private String chart = Machine.checkout().resolve("deploy/helm/pghush").toString();

    /** Unpacks the chart of a commit, and returns its path. */
    static String releasedChart(String commit, Scratch into) throws IOException {
        Child.run(
                "sh",
                "-c",
                "git -C \"$0\" archive $1 deploy/helm | tar -x -C \"$2\"",
                Machine.checkout().toString(),
                commit,
                into.path().toString());
        return into.path() + "/deploy/helm/pghush";
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            upstream: ""                                                  | set upstream
            replica: 3                                                    | replica
            tls: { verifyClients: true }                                  | needs tls.secret
            upstreamTls: { mode: verify-ca }                              | needs upstreamTls.caSecret
            service: { externalTrafficPolicy: Local }                     | needs service.type NodePort
            service: { loadBalancerSourceRanges: [10.0.0.0/8] }           | needs service.type LoadBalancer
            autoscaling: { enabled: true, minReplicas: 11 }               | is above
            { autoscaling: { enabled: true }, resources: { requests: null } } | needs resources.requests.cpu
            serviceAccount: { annotations: { a: b } }                     | needs serviceAccount.create
            podLabels: { app.kubernetes.io/name: x }                      | by which the chart finds its pods
            extraEnv: [{ name: JAVA_OPTS, value: x }]                     | extraEnv sets JAVA_OPTS
            extraVolumes: [{ name: config, emptyDir: {} }]                | which is taken
            extraVolumeMounts: [{ name: typo, mountPath: /x }]            | not in extraVolumes
            extraVolumeMounts: [{ name: config, mountPath: /etc/pghush }] | which the chart uses
            resources: { requests: { memory: 0.5Gi } }                    | raise the limit too
            service: { nodePort: 30000 }                                  | needs service.type NodePort
            upstream: "postgres://u:secret@db:5432/shop"                  | no user, password
            routes: [{ name: a, port: 6433, upstream: "a:99999" }]        | a port up to 65535
            routes: [{ name: a, port: 6433, upstream: a, config: "pghush.mode = observe" }] | has a pghush block
            routes: [{ name: a, port: 6433, upstream: a, config: "upstream.tls.mode = verify-ca" }] | verifies its server
            { adminTokenSecret: s, config: "pghush.admin.trust-loopback = on" } | without the token
            config: "p\\0g\\0"                                            | not in UTF-8
            image: { digest: latest }                                     | digest
            routes: [{ name: a, port: 9432, upstream: a }]                | taken by the admin port
            routes: [{ name: a, port: 5432, upstream: a }]                | taken by upstream
            routes: [{ name: default, port: 6433, upstream: a }]          | two routes are named
            config: "routes = [{ name = a }]"                             | move them to the value routes
            config: "listen { address = 127.0.0.1:6432 }"                 | config sets listen.address
            config: "rules = [{ name = r, action = drop ]"                | not closed
            { config: "routes = []", routes: [{ name: a, port: 6433, upstream: a }] } | move them to the value routes
            config: "mode = observe }"                                    | closes nothing
            """)
    void valuesThatCannotWorkFailWithTheCause(String values, String cause) {
        assertThatThrownBy(() -> template(values, "")).hasMessageContaining(cause);
    }

    @Test
    void thePodsRollExactlyWhenTheProxyWouldAskForARestart() throws Exception {
        Rendered before = render("", "limits.keys = 5");
        List<String> changes = List.of(
                "limits.keys = 6",
                "",
                "pghush.limits.keys = 5",
                "# limits.keys = 6\nLIMITS\n{ \"keys\" : \"5\", connections = 9 } // }",
                "{ \"pghush\": { \"limits\": { \"keys\": 5 }, \"mode\": \"observe\" } }",
                "{ \"pghush\": { \"limits\": { \"keys\": 7 } } }",
                "limits.keys = 9\nlimits { keys = 5 }",
                "limits { keys = 9, keys = 5 }, summary { heartbeat = 1s, enabled = false }",
                "limits.keys = 5, rules = [{ name = r, match.message = \"limits.keys: 6 {\", action = drop }]",
                "limits { keys = 5, label_sets = 7 }",
                "limits { keys = 5, memory = 2 MiB, notice-inspect = 1KiB }",
                "traffic.enabled = false",
                "limits.keys = 5, attribution { enabled = false, skip-functions = [\n log_*\n] }",
                "limits.keys = 5, network { threads = 3, transport = nio }, listen.reuse-port = true",
                "limits.keys = 5, admin.address = \"[::]:9432\"",
                "upstream { address = postgres://other:5432 }, limits.keys = 5, log.level = debug",
                "rules = [{ name = r, match.message = \"\"\"\\] \"network.threads = 2 #\"\"\", action = drop }], limits.keys = 5");
        Set<String> pending = new TreeSet<>();
        for (String config : changes) {
            Rendered after = render("", config);
            List<StartupSettings.Pending> waiting = before.settings.startup().pending(after.settings.startup());
            waiting.forEach(each -> pending.add(each.setting()));
            assertThat(!after.deployment.equals(before.deployment))
                    .as("a roll for: %s", config)
                    .isEqualTo(!waiting.isEmpty());
        }
        assertThat(pending)
                .as("the settings that were tried")
                .hasSameSizeAs(StartupSettings.class.getRecordComponents());

        // Several of the changes above set more than one, and each must roll the pods by itself.
        for (String setting : pending) {
            String value = setting.equals("admin.address") ? "\"*:9432\"" : "0";
            assertThat(deployment(template("", "limits.keys = 5\n" + setting + " = " + value)))
                    .as(setting)
                    .isNotEqualTo(before.deployment);
        }
        String live =
                "{ upstream: other, upstreamTls: { mode: require }, service: { port: 1 }, routes: [" + ROUTE + "] }";
        assertThat(render(live, "limits.keys = 5").deployment).isEqualTo(before.deployment);
    }

    @Test
    void aWholeFileKeepsItsRulesAndItsTlsButNotItsAddresses() throws Exception {
        Hush proxy = proxy("");
        Sql.value(proxy.port(), "select flood(1000)");
        String suggested = pghush("suggest", "--admin", proxy.admin().address()).out();
        String laptop = "\ufeff" + (suggested + """
                pghush {
                  listen.address = "127.0.0.1:7000", admin { address = 7001, token-file = token }
                  upstream { address = "localhost:5432", tls { mode = verify-full, ca = system } }
                  log.format = text
                } # the end""").replace("\n", "\r\n");
        Settings settings = render("", laptop).settings;
        assertThat(settings.rules().rules().get(0).name()).startsWith("hush-flood");
        assertThat(settings.taken())
                .containsEntry("listen.address", "0.0.0.0:6432")
                .containsEntry("admin.address", "0.0.0.0:9432")
                .containsEntry("admin.trust-loopback", "true")
                .containsEntry("upstream.address", "db:5432")
                .containsEntry("upstream.tls.mode", "verify-full")
                .containsEntry("log.format", "TEXT");
        assertThat(render("upstream: \"\"", laptop).settings.taken())
                .containsEntry("upstream.address", "localhost:5432");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PGHUSH { Listen { Address = \"127.0.0.1:7000\" }, Admin.Token_File = t, shutdown.drain_timeout = 12h, MODE = observe }",
                "// JSON\n{\n \"pghush\": { \"mode\": \"observe\" }\n}\n# the end }",
                "admin.token_file = \"/secrets/admin/token\", Mode = observe"
            })
    void whatTheProxyReadsItAlsoReadsInsideTheChart(String config) throws Exception {
        String route = "routes: [{ name: a, port: 6433, upstream: a, config: \"Upstream.connect_timeout = 1s\" }]";
        assertThat(render(route, config).settings.taken())
                .containsEntry("mode", "OBSERVE")
                .containsEntry("listen.address", "0.0.0.0:6432")
                .containsEntry("shutdown.drain-timeout", "PT25S");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        ''                                                   | 35
        shutdown { delay = 0s, drain-timeout = 5 minutes }   | 305
        shutdown.delay = 1500ms                              | 32
        shutdown.drain-timeout = "2 minutes"                 | 130
        pghush.shutdown.drain-timeout = 12h                  | 35
        """)
    void theGracePeriodOutlastsTheDrain(String config, int seconds) throws Exception {
        assertThat(render("", config).grace()).isEqualTo(seconds);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {}                                     | ''
        {}                                     | listen { tls = null, address = "[::]:6432" }, log.format = text, upstream.address = other
        {}                                     | Admin { token_file = "/more/token" }, shutdown.drain-timeout = "2min"
        {}                                     | { "mode": "observe", "admin": { "trust-loopback": false } }
        { adminTokenSecret: s }                | pghush { LOG.format = text, admin.token-file = mine, Upstream.Address = mine }
        { tls: { secret: t } }                 | pghush.listen.tls { certificate = a, key = b, required = false }
        { upstreamTls: { mode: verify-full } } | upstream { connect-timeout = 1s, tls { ca = system } }
        { upstream: "" }                       | { "pghush": { "upstream": { "tls": { "mode": "require" }, "address": "[::1]:5433" } } }
        { routes: [{ name: a, port: 6433, upstream: a, config: "Listen.Address = 1, mode = observe # }" }] } | pghush.routes = [{ name = b }]
        """)
    void valuesHaveTheEffectThatTheyHadWithTheReleasedChart(String values, String config) throws Exception {
        Rendered now = render(values, config);
        chart = releasedChart("553c8e6", scratch);
        Rendered then = render(values, config);
        assertThat(now.settings.taken()).isEqualTo(then.settings.taken());
        assertThat(now.routes()).isEqualTo(then.routes());
        assertThat(now.grace()).isEqualTo(then.grace());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "# A fragment.\n\nmode = loud",
                "# A whole file.\r\npghush {\r\n  mode = loud\r\n}",
                "{\n  \"pghush\": {\n    \"mode\": \"loud\"\n  }\n}",
                "\n{\n  \"mode\": \"loud\"\n}"
            })
    void theProxyNamesAMistakeByTheUsersOwnLine(String config) {
        assertThatThrownBy(() -> render("routes: [" + ROUTE + "]", config))
                .hasMessageContaining("rendered.conf:3: mode = \"loud\"");
    }

    @Test
    void aListThatChangesRollsThePods() throws Exception {
        assertThat(render("", "attribution.skip-functions = [a, b]").deployment)
                .isNotEqualTo(render("", "attribution.skip-functions = [ab]").deployment);
    }

    @Test
    void theAlertsKnowTheReleasesOwnJob() throws Exception {
        assertThat(template(
                        "{ enabled: true, config: null, fullnameOverride: \"no\", podMonitor: { enabled: true }, prometheusRule: { enabled: true } }",
                        ""))
                .contains(
                        "up{job=\"default/no\"}",
                        "label_replace(absent(pghush_build_info{job=\"default/no\"}), \"namespace\", \"default\", \"\", \"\")",
                        "name: \"no\"");
    }

    @Test
    void theManualsValuesWork() throws Exception {
        String values = Files.readString(Machine.checkout().resolve("docs/kubernetes.md"))
                .replaceFirst("(?s).*?```yaml\n(.*?)```.*", "$1");
        assertThat(render(values, "").settings.live().routes())
                .extracting(RouteSettings::name)
                .containsExactly("default", "shard1");
    }

    @Test
    void thePodsGetAnOperatorsCaWithoutItsKey() throws Exception {
        String values = Files.readString(Machine.checkout().resolve("docs/kubernetes.md"))
                .replaceFirst("(?s).*```yaml\n(upstream: orders-rw.*?)```.*", "$1");
        assertThat(deployment(template(values, "")))
                .containsPattern("secretName: \"orders-ca\"\\s+(#.*\\s+)?items: \\[\\{ key: ca.crt, path: ca.crt }]")
                .containsOnlyOnce("items:");
    }

    @Test
    void routesAloneNeedNoUpstream() throws Exception {
        assertThat(render("{ upstream: \"\", routes: [" + ROUTE + "] }", "")
                        .settings
                        .live()
                        .routes())
                .extracting(route -> route.listen().address().toString())
                .containsExactly("0.0.0.0:6433");
    }

    private Rendered render(String values, String config) throws Exception {
        String manifests = template(values, config);
        String configMap = manifests.substring(manifests.indexOf("# Source: pghush/templates/configmap"))
                .split("\n---\n", 2)[0];
        // kubectl reads the YAML, and needs no server for that.
        String file = Child.run(
                "kubectl",
                "label",
                "--local",
                "read=only",
                "--output=jsonpath={.data.pghush\\.conf}",
                "--filename",
                scratch.write("configmap.yaml", configMap).toString());
        return new Rendered(
                deployment(manifests),
                new ConfigSource(scratch.write("rendered.conf", file), Map.of(), Map.of()).load());
    }

    private static String deployment(String manifests) {
        return manifests.substring(manifests.indexOf("kind: Deployment"));
    }

    private String template(String values, String config) throws IOException {
        String given = JSON.std.asString(Map.of("upstream", "db", "config", config));
        return Child.run(
                "helm",
                "template",
                "pghush",
                chart,
                "--values",
                scratch.write("given.json", given).toString(),
                "--values",
                scratch.write("values.yaml", "---\n" + values).toString());
    }
}
