package dev.pghush.lab;

import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real Kubernetes API server with etcd, whose namespace enforces "restricted". There is no kubelet, so no pod runs. */
final class ApiServer implements AutoCloseable {
    /** Stands in for a resource of the Prometheus Operator's, without its schema. */
    private static final String DEFINITION = """
            {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "%1$s.monitoring.coreos.com"},
             "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"plural": "%1$s", "kind": "%2$s"}, "versions": [{"name": "v1",
               "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}}
            """;

    private final Scratch scratch = new Scratch();
    private final Child store;
    private final Child api;
    private final Map<String, String> environment;

    ApiServer() throws IOException {
        String etcd = "http://127.0.0.1:" + Machine.freePort();
        int port = Machine.freePort();
        String folder = scratch.path().toString();
        Rig.SERVER.install(scratch, "api");
        store = new Child(
                "etcd",
                "--data-dir",
                folder + "/etcd",
                "--unsafe-no-fsync",
                "--listen-client-urls",
                etcd,
                "--advertise-client-urls",
                etcd,
                "--listen-peer-urls",
                "http://127.0.0.1:" + Machine.freePort());
        api = new Child(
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
                        "--service-account-signing-key-file=" + folder + "/api.key")
                .awaitPort(port);
        environment = Map.of(
                "HOME",
                folder,
                "KUBECONFIG",
                scratch.write("kubeconfig", """
                { apiVersion: v1, kind: Config, current-context: test, users: [{ name: test, user: { token: secret } }],
                  clusters: [{ name: test, cluster: { server: "https://localhost:%d", certificate-authority: "%s" } }],
                  contexts: [{ name: test, context: { cluster: test, user: test, namespace: test } }] }
                """.formatted(port, scratch.write("ca.crt", Rig.CA.certificatePem())))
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

    /** Runs kubectl, for which a warning is a failure. */
    String kubectl(String... arguments) throws IOException {
        return run(Stream.concat(Stream.of("kubectl", "--warnings-as-errors"), Stream.of(arguments))
                .toArray(String[]::new));
    }

    /** A part of an object, such as {@code deployment/pghush}, by its JSONPath. */
    String get(String object, String path) throws IOException {
        return kubectl("get", object, "--output=jsonpath={" + path + "}");
    }

    void apply(String manifests) throws IOException {
        kubectl(
                "apply",
                "--validate=strict",
                "--filename",
                scratch.write("manifests.yaml", manifests).toString());
    }

    /** Runs a command that talks to this server. */
    String run(String... command) throws IOException {
        return new Child(List.of(command), environment).succeed();
    }

    @Override
    public void close() {
        api.close();
        store.close();
        scratch.close();
    }
}
