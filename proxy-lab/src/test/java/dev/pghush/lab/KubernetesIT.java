package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A real API server with etcd. There is no kubelet, so no pod runs. */
@Tag("system")
class KubernetesIT extends Rig {
    private static final Path DEPLOY = Machine.checkout().resolve("deploy");
    private static final String CHART = DEPLOY.resolve("helm/pghush").toString();
    private static final String EVERYTHING = """
            config: |
              rules = [{ name = r, match.message = "a \\"quote\\"", action = drop }]
            tls: { secret: listener, verifyClients: true }
            upstreamTls: { mode: verify-full, caSecret: ca, clientSecret: client }
            adminTokenSecret: token
            autoscaling: { enabled: true }
            networkPolicy: { enabled: true }
            podMonitor: { enabled: true, labels: { release: prometheus } }
            prometheusRule: { enabled: true }
            dashboard: { enabled: true }
            """;

    /** Stands in for a resource of the Prometheus Operator's, without its schema. */
    private static final String DEFINITION = """
            {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%1$s.monitoring.coreos.com"},
             "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"plural": "%1$s", "kind": "%2$s"}, "versions": [{"name": "v1",
               "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}
            """;

    private Map<String, String> environment;

    @Test
    void theChartAndTheManifestsAreAcceptedAsRestrictedAndTheirSettingsPassCheck() throws Exception {
        startApiServer();
        assertThatThrownBy(() -> kubectl("create", "deployment", "unrestricted", "--image=any"))
                .hasMessageContaining("PodSecurity");
        assertThatThrownBy(() -> run("helm", "template", CHART)).hasMessageContaining("upstream");
        assertThatThrownBy(() -> run("helm", "template", CHART, "--set", "upstream=db,replica=3"))
                .hasMessageContaining("replica");

        for (String values : List.of("", EVERYTHING)) {
            String file = scratch.write("values.yaml", "upstream: db.example.com:5432\n" + values)
                    .toString();
            run("helm", "lint", "--strict", CHART, "--values", file);
            accept(run("helm", "template", "pghush", CHART, "--values", file));
        }
        assertThat(kubectl("get", "podmonitor,prometheusrule,hpa,pdb,networkpolicy", "--output=name")
                        .lines())
                .hasSize(5);
        run("helm", "install", "other", CHART, "--set", "upstream=db");
        String generation = kubectl("get", "deployment", "other-pghush", "--output=jsonpath={.metadata.generation}");
        run("helm", "upgrade", "other", CHART, "--set", "upstream=db", "--set-string", "config=mode = observe");
        assertThat(kubectl("get", "deployment", "other-pghush", "--output=jsonpath={.metadata.generation}"))
                .as("new rules restart nothing")
                .isEqualTo(generation);

        kubectl("delete", "configmap", "pghush");
        for (String placement : List.of("database", "application")) {
            String manifests = run(
                    "kustomize",
                    "build",
                    DEPLOY.resolve("kustomize/" + placement).toString());
            assertThat(manifests).contains("restartPolicy: Always");
            accept(manifests);
        }
    }

    private void accept(String manifests) throws IOException {
        kubectl(
                "apply",
                "--validate=strict",
                "--filename",
                scratch.write("manifests.yaml", manifests).toString());
        String settings = kubectl("get", "configmap", "pghush", "--output=jsonpath={.data.pghush\\.conf}");
        Printed check = pghush(
                "check", "--config", scratch.write("rendered.conf", settings).toString());
        assertThat(check.status()).as(check.err()).isZero();
    }

    private void startApiServer() throws IOException {
        String etcd = "http://127.0.0.1:" + Machine.freePort();
        int port = Machine.freePort();
        String folder = scratch.path().toString();
        SERVER.install(scratch, "api");
        own(new Child(
                "etcd",
                "--data-dir",
                folder + "/etcd",
                "--unsafe-no-fsync",
                "--listen-client-urls",
                etcd,
                "--advertise-client-urls",
                etcd,
                "--listen-peer-urls",
                "http://127.0.0.1:" + Machine.freePort()));
        own(new Child(
                        "kube-apiserver",
                        "--etcd-servers=" + etcd,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=127.0.0.1",
                        "--secure-port=" + port,
                        "--endpoint-reconciler-type=none",
                        "--tls-cert-file=" + folder + "/api.crt",
                        "--tls-private-key-file=" + folder + "/api.key",
                        "--token-auth-file=" + scratch.write("tokens", "secret,admin,1,system:masters"),
                        "--authorization-mode=RBAC",
                        "--service-account-issuer=https://localhost",
                        "--service-account-key-file=" + folder + "/api.crt",
                        "--service-account-signing-key-file=" + folder + "/api.key"))
                .awaitPort(port);
        environment = Map.of(
                "HOME",
                folder,
                "KUBECONFIG",
                scratch.write("kubeconfig", """
                { apiVersion: v1, kind: Config, current-context: test, users: [{ name: test, user: { token: secret } }],
                  clusters: [{ name: test, cluster: { server: "https://localhost:%d", certificate-authority: "%s" } }],
                  contexts: [{ name: test, context: { cluster: test, user: test, namespace: test } }] }
                """.formatted(port, scratch.write("ca.crt", CA.certificatePem())))
                        .toString());
        await().pollInterval(Duration.ofMillis(500))
                .ignoreExceptions()
                .untilAsserted(() -> kubectl("get", "--raw=/readyz"));
        kubectl("create", "namespace", "test");
        kubectl(
                "label",
                "namespace",
                "test",
                "pod-security.kubernetes.io/enforce=restricted",
                "pod-security.kubernetes.io/warn=restricted");
        kubectl(
                "apply",
                "--filename",
                scratch.write(
                                "definitions.json",
                                DEFINITION.formatted("podmonitors", "PodMonitor")
                                        + DEFINITION.formatted("prometheusrules", "PrometheusRule"))
                        .toString());
        kubectl("wait", "--for=condition=Established", "crd", "--all");
    }

    private String kubectl(String... arguments) throws IOException {
        return run(Stream.concat(Stream.of("kubectl", "--warnings-as-errors"), Stream.of(arguments))
                .toArray(String[]::new));
    }

    private String run(String... command) throws IOException {
        return new Child(List.of(command), environment).succeed();
    }
}
