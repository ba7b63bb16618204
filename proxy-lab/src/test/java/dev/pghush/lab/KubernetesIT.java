package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.config.LiveSettings;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The chart and the manifests on a real API server, and then what they ask for as processes of this machine. */
@Tag("system")
class KubernetesIT extends Rig {
    private static final Path DEPLOY = Machine.checkout().resolve("deploy");
    private static final String CHART = DEPLOY.resolve("helm/pghush").toString();
    private static final String POD = ".spec.template.spec";
    private static final String EVERYTHING = """
            upstream: db.example.com:5432
            routes:
              - { name: shard1, port: 6433, upstream: "shard1:5432" }
              - { name: shard2, port: 6434, upstream: "shard2:5432", config: "mode = observe # for now" }
            config: |
              rules = [{ name = r, match.message = "a \\"quote\\"", action = drop }]
            nameOverride: hush
            fullnameOverride: all
            commonLabels: { team: data }
            podLabels: { tier: "1" }
            podAnnotations: { note: "yes" }
            podSecurityContext: { fsGroup: 2000 }
            securityContext: { runAsUser: 3000 }
            image: { digest: "sha256:%s", pullSecrets: [{ name: registry }] }
            service:
              type: LoadBalancer
              internalTrafficPolicy: Local
              externalTrafficPolicy: Local
              loadBalancerSourceRanges: [10.0.0.0/8]
              loadBalancerClass: example.com/own
              nodePort: 30432
              labels: { exposed: "yes" }
            tls: { secret: listener, verifyClients: true }
            upstreamTls: { mode: verify-full, caSecret: ca, clientSecret: client }
            adminTokenSecret: token
            priorityClassName: high
            nodeSelector: { disk: ssd }
            tolerations: [{ key: dedicated, operator: Exists }]
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: rack, labelSelector: { matchLabels: { app: db } } }]
            topologySpreadConstraints: [{ topologyKey: zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule }]
            extraEnv: [{ name: TZ, value: UTC }]
            extraVolumes: [{ name: more, emptyDir: {} }]
            extraVolumeMounts: [{ name: more, mountPath: /more }]
            serviceAccount: { create: true, annotations: { role: none } }
            autoscaling: { enabled: true }
            networkPolicy: { enabled: true }
            podMonitor: { enabled: true, labels: { release: prometheus }, interval: 15s }
            prometheusRule: { enabled: true }
            dashboard: { enabled: true }
            """.formatted("ab".repeat(32));

    private static ApiServer cluster;

    @BeforeAll
    static void start() throws IOException {
        cluster = new ApiServer();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void theChartIsAcceptedAsRestrictedWithEveryValueSet() throws Exception {
        assertThatThrownBy(() -> cluster.kubectl("create", "deployment", "unrestricted", "--image=any"))
                .hasMessageContaining("PodSecurity");
        String values = scratch.write("values.yaml", EVERYTHING).toString();
        cluster.run("helm", "lint", "--strict", CHART, "--values", values);
        cluster.apply(cluster.run("helm", "template", "release", CHART, "--values", values));

        String kinds = "deployment,service,configmap,serviceaccount,podmonitor,prometheusrule,hpa,pdb,networkpolicy";
        assertThat(cluster.kubectl("get", kinds, "--selector=team=data,app.kubernetes.io/name=hush", "--output=name")
                        .lines())
                .hasSize(11);
        assertThat(cluster.get("deployment/all", ".spec.template"))
                .contains(
                        "\"team\":\"data\"",
                        "\"tier\":\"1\"",
                        "\"note\":\"yes\"",
                        "\"fsGroup\":2000",
                        "\"runAsUser\":3000",
                        "\"image\":\"pghush@sha256:abab",
                        "\"priorityClassName\":\"high\"",
                        "\"serviceAccountName\":\"all\"",
                        "\"topologyKey\":\"rack\"",
                        "\"app.kubernetes.io/name\":\"hush\"}},\"maxSkew\":2",
                        "\"name\":\"TZ\"",
                        "\"mountPath\":\"/more\"");
        assertThat(cluster.get(
                        "service/all",
                        ".spec['internalTrafficPolicy','externalTrafficPolicy','loadBalancerSourceRanges']"))
                .isEqualTo("Local Local [\"10.0.0.0/8\"]");
        assertThat(cluster.get("service/all", ".spec.ports[*].targetPort")).isEqualTo("postgres 6433 6434");
        assertThat(cluster.get("networkpolicy/all", ".spec.ingress[*].ports[*].port"))
                .isEqualTo("admin postgres 6433 6434 admin");
        assertThat(cluster.get("service/all-peers", ".spec.clusterIP")).isEqualTo("None");
        assertThat(cluster.get("podmonitor/all", "..interval")).isEqualTo("15s");

        Path file = scratch.write("all.conf", settings("all"));
        LiveSettings live = new ConfigSource(file, Map.of(), Map.of()).load().live();
        assertThat(live.routes())
                .extracting(route -> route.name() + " " + route.upstream().address() + " "
                        + route.rules().mode())
                .containsExactly(
                        "default db.example.com:5432 ENFORCE",
                        "shard1 shard1:5432 ENFORCE",
                        "shard2 shard2:5432 OBSERVE");
        assertThat(live.trustLoopback())
                .as("whoever sets a token wants it asked for")
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({"a8db4f9, raise resources.limits.memory to 192Mi", "553c8e6, -- pghush top"})
    void aReleasedInstallUpgradesWithItsValuesAndLaterKeepsItsPodsAndItsToken(String commit, String advice)
            throws Exception {
        String release = "of-" + commit;
        String name = release + "-pghush";
        cluster.run(
                "helm",
                "install",
                release,
                ChartIT.releasedChart(commit, scratch),
                "--set",
                "upstream=db,networkPolicy.enabled=true",
                "--set-string",
                "config=mode = observe");
        assertThat(cluster.run("helm", "upgrade", release, CHART, "--reuse-values"))
                .contains("port 5432 leads to db", advice);
        assertThat(settings(name)).contains("mode = observe");

        String generation = cluster.get("deployment/" + name, ".metadata.generation");
        String token = cluster.get("secret/" + name + "-peer-token", ".data.token");
        String file = Machine.checkout().resolve("config/observe.conf").toString();
        assertThat(cluster.run(
                        "helm",
                        "upgrade",
                        release,
                        CHART,
                        "--reuse-values",
                        "--set",
                        "upstream=other",
                        "--set-file",
                        "config=" + file))
                .contains("replaced upstream.address of config with \"other\"");
        assertThat(cluster.get("deployment/" + name, ".metadata.generation")).isEqualTo(generation);
        assertThat(cluster.get("secret/" + name + "-peer-token", ".data.token"))
                .isNotEmpty()
                .isEqualTo(token);
    }

    @Test
    void afterADefaultInstallOnePodShowsTheFleetToLoopbackAndNothingToTheNetwork() throws Exception {
        cluster.run(
                "helm",
                "install",
                "pghush",
                CHART,
                "--set",
                "fullnameOverride=plain,upstream=127.0.0.1:" + POSTGRES.port());
        scratch.write(
                "token",
                new String(Base64.getDecoder().decode(cluster.get("secret/plain-peer-token", ".data.token")), UTF_8));
        String outside = outsideAddress();
        List<Integer> adminPorts = List.of(Machine.freePort(), Machine.freePort());
        // The pods ask each other by an address that is not loopback, as they do in a cluster.
        String peers = adminPorts.stream()
                .map(port -> "\"" + outside + ":" + port + "\"")
                .collect(joining(",", "[", "]"));
        String rendered = settings("plain");
        for (int adminPort : adminPorts) {
            Hush pod = proxy("}\n"
                    + rendered.replace("\"plain-peers.test.svc:9432\"", peers)
                            .replace(":9432", ":" + adminPort)
                            .replace(":6432", ":0")
                            .replace("/secrets/admin/", "")
                    + "\npghush { log.format = text");
            Sql.value(pod.port(), "select flood(1000)", "user=scram", "password=secret");
        }
        Printed top = pghush("top", "--admin", adminPorts.get(0).toString());
        assertThat(top.out()).as(top.err()).contains("2 replicas answered").containsPattern("flood:\\d+ +2000 ");
        assertThat(statusFrom(outside, outside, adminPorts.get(0))).isEqualTo("401");
    }

    @Test
    void theSidecarAnswersItsOwnPodAndDrainsBeforeTheDatabaseStops() throws Exception {
        for (String placement : List.of("application", "database")) {
            cluster.apply(cluster.run(
                    "kustomize",
                    "build",
                    DEPLOY.resolve("kustomize/" + placement).toString()));
            Printed check = pghush(
                    "check",
                    "--config",
                    scratch.write("sidecar.conf", settings("pghush")).toString());
            assertThat(check.status()).as(check.err()).isZero();
        }
        String sidecar = POD + ".initContainers[0]";
        assertThat(cluster.get("statefulset/postgres", sidecar + ".restartPolicy"))
                .isEqualTo("Always");
        String variable = cluster.get("statefulset/postgres", sidecar + ".env[0]['name','value']")
                .replace(' ', '=');
        ProxyProcess proxy = own(new ProxyProcess(
                launcher("env " + variable + " " + ProxyProcess.launcher(Machine.checkout())),
                POSTGRES.port(),
                "admin.address = \"0.0.0.0:0\"",
                ""));
        int admin = proxy.admin().port();
        String outside = outsideAddress();
        assertThat(statusFrom("127.0.0.1", "127.0.0.1", admin)).isEqualTo("200");
        assertThat(statusFrom(outside, outside, admin)).isEqualTo("403");
        assertThat(statusFrom("127.0.0.6", outside, admin))
                .as("through a service mesh")
                .isEqualTo("403");

        Wire client = login(proxy.port());
        client.query("begin; create temporary table kept ()");
        Child databaseWaits = preStop(POD + ".containers[0]", "9432", admin);
        preStop(sidecar, "\\b1$", proxy.process().pid()).succeed();
        proxy.process().awaitOutput("Shutting down with 1 session open");
        assertThat(value(client.query("select count(*) from kept, pg_sleep(0.5)")))
                .isEqualTo("0");
        assertThat(databaseWaits.alive()).isTrue();
        assertThat(error(client.query("commit"))).isEqualTo("no error");
        databaseWaits.succeed();
        assertThat(proxy.process().exitStatus()).isZero();
    }

    /** Starts a container's hook, with this machine's number in place of the pod's. */
    private Child preStop(String container, String number, long ours) throws IOException {
        String command = cluster.get("statefulset/postgres", container + ".lifecycle.preStop.exec.command");
        List<String> words = JSON.std.listOfFrom(String.class, command);
        String script = words.get(2).replaceFirst(number, String.valueOf(ours));
        assertThat(script).isNotEqualTo(words.get(2));
        return own(new Child(words.get(0), words.get(1), script));
    }

    private static String settings(String configMap) throws IOException {
        return cluster.get("configmap/" + configMap, ".data.pghush\\.conf");
    }

    /** The status of a request that claims to be from loopback. */
    private static String statusFrom(String from, String to, int port) throws IOException {
        try (Socket socket = new Socket(to, port, InetAddress.getByName(from), 0)) {
            socket.getOutputStream().write("GET /api/offenders HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            return new String(socket.getInputStream().readNBytes(12), UTF_8).substring(9);
        }
    }

    /** An address of this machine that is not loopback. */
    private static String outsideAddress() throws IOException {
        return NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> address instanceof Inet4Address && !address.isLoopbackAddress())
                .findFirst()
                .orElseThrow()
                .getHostAddress();
    }
}
