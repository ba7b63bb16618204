package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.pghush.core.transport.Address;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.internal.flood.Flood;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Missing;
import dev.pghush.server.report.OffenderRow;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Session;
import dev.pghush.server.run.Pghush;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Replicas that answer as one. */
@Tag("any-server")
class FleetIT extends Rig {
    @Test
    @Tag("system")
    void behindHaproxyTheMergedTopEqualsTheClientsCountsAndStaysRightThroughARestart() throws Exception {
        List<Integer> admins = List.of(Machine.freePort(), Machine.freePort(), Machine.freePort());
        List<String> settings = new ArrayList<>();
        List<ProxyProcess> replicas = new ArrayList<>();
        StringBuilder servers = new StringBuilder("balance roundrobin\nretries 5\noption redispatch 1\n");
        for (int admin : admins) {
            int port = Machine.freePort();
            settings.add("listen.address = %d, admin.address = %d, admin.peers = %s, rules = []"
                    .formatted(port, admin, admins));
            replicas.add(own(new ProxyProcess(POSTGRES.port(), settings.get(settings.size() - 1))));
            servers.append("server r%1$d 127.0.0.1:%1$d\n".formatted(port));
        }
        Peer balancer = own(Peer.haproxy(servers.toString()));
        String[] everyone = admins.stream()
                .flatMap(port -> Stream.of("--admin", String.valueOf(port)))
                .toArray(String[]::new);
        String[] firstOnly = {"--admin", String.valueOf(admins.get(0))};

        long[] heard = work(balancer, replicas);
        assertThat(heard).doesNotContain(0);
        assertTop(everyone, heard[0] + heard[1] + heard[2], 3);
        assertTop(firstOnly, heard[0] + heard[1] + heard[2], 3);

        replicas.get(2).process().signal("TERM");
        replicas.get(2).process().succeed();
        long[] meanwhile = work(balancer, replicas.subList(0, 2));
        long ofTheOthers = heard[0] + heard[1] + meanwhile[0] + meanwhile[1];
        assertThat(assertTop(everyone, ofTheOthers, 2).missing())
                .extracting(Missing::address)
                .containsExactly("127.0.0.1:" + admins.get(2));
        assertThat(pghush("top", firstOnly[0], firstOnly[1]).out()).contains("Left out 127.0.0.1:" + admins.get(2));

        replicas.set(2, own(new ProxyProcess(POSTGRES.port(), settings.get(2))));
        assertThat(assertTop(
                                firstOnly,
                                ofTheOthers
                                        + Arrays.stream(work(balancer, replicas))
                                                .sum(),
                                3)
                        .missing())
                .isEmpty();
    }

    @Test
    void aReplicaThatIsReachedInSeveralWaysCountsOnceInEveryView() throws Exception {
        Hush one = proxy(DROP_ALL);
        Hush two = proxy(DROP_ALL);
        String settings = DROP_ALL
                + ", admin.peers = [%1$d, \"localhost:%1$d\", %2$d, \"localhost:%2$d\"]"
                        .formatted(one.admin().port(), two.admin().port());
        one.reconfigure(settings);
        two.reconfigure(settings);
        Child tail = own(new Child(
                ProxyProcess.launcher(Machine.checkout()).toString(),
                "tail",
                "--admin",
                one.admin().address(),
                "--admin",
                two.admin().address()));
        BufferedReader events = own(new BufferedReader(new InputStreamReader(
                URI.create(one.admin().url("/api/tail")).toURL().openStream(), UTF_8)));
        tail.awaitOutput("Waiting");
        Wire first = login(one.port());
        Wire second = login(two.port());
        // The stream between the replicas opens a moment after the one from here.
        FutureTask<Void> relayed = new FutureTask<>(
                () -> assertThat(events.lines().anyMatch(line -> line.contains("from the peer")))
                        .isTrue(),
                null);
        new Thread(relayed).start();
        await().pollInterval(Duration.ofMillis(100))
                .until(() -> second.query("select say('info', 'from the peer')") != null && relayed.isDone());
        relayed.get();

        first.query("select say('notice', 'to ann', 3)");
        second.query("select say('notice', 'to bob', 4)");
        tail.awaitOutput("(?s)(to (ann|bob).*){7}");
        first.query("select say('warning', 'end one')");
        second.query("select say('warning', 'end two')");
        tail.awaitOutput("(?s)(end (one|two).*){2}");
        assertThat(tail.output().lines().filter(line -> line.contains("NOTICE: to")))
                .hasSize(7);

        assertThat(one.admin().get("/api/offenders?q=say:7", Offenders.class).offenders())
                .extracting(OffenderRow::template, OffenderRow::notices)
                .containsExactly(tuple("to <text>", 7L));
        assertThat(two.admin().get("/api/sessions", Fleet.Sessions.class).sessions())
                .extracting(Session::pid)
                .containsExactlyInAnyOrder(pid(first), pid(second));
        first.query("select flood(200)");
        second.query("select flood(300)");
        assertThat(one.admin().get("/api/floods", Fleet.Floods.class).floods())
                .extracting(Flood::notices)
                .containsExactly(300L, 200L);
    }

    @Test
    @Tag("process")
    void aNameStandsForAllItsAddresses() throws Exception {
        int port = Machine.freePort();
        Path hosts = scratch.write("hosts", "127.0.0.2 fleet.test\n127.0.0.3 fleet.test\n::1 fleet.test\n");
        for (String host : List.of("127.0.0.2", "127.0.0.3")) {
            Path file = scratch.write(
                    host, ProxyProcess.file(POSTGRES.port(), "admin.address = \"" + host + ":" + port + "\""));
            Pghush replica = own(new Pghush(new ConfigSource(file, Map.of(), Map.of())));
            Sql.value(((Address.Tcp) replica.address()).port(), "select flood(21)");
        }
        Child top = own(new Child(
                List.of(ProxyProcess.launcher(Machine.checkout()).toString(), "top", "--admin", "fleet.test:" + port),
                Map.of("JAVA_OPTS", "-Djdk.net.hosts.file=" + hosts)));
        assertThat(top.succeed())
                .contains("2 replicas")
                .containsPattern("flood:4 +42 ")
                .doesNotContain("Left out");
    }

    @Test
    void peersThatAreSilentOldOrSomethingElseAreNamedAndDelayNothingButThatAnswer() throws Exception {
        CompletableFuture<Void> asked = new CompletableFuture<>();
        Map<FakeServer, String> peers = Map.of(
                own(new FakeServer(client -> {
                            asked.complete(null);
                            client.bytes(1 << 20);
                        })),
                        "did not answer",
                http(
                                "404 Not Found",
                                "text/plain",
                                "No such route. There are /, /metrics, /livez, /readyz, /api/offenders and /api/tail."),
                        "too old",
                http(
                                "200 OK",
                                "application/json",
                                "{\"snapshots\": [{\"replica\": {\"id\": \"x\"}}], \"missing\": []}"),
                        "too old",
                http("200 OK", "application/json", "{\"snapshots\": 7"), "no snapshot",
                http("200 OK", "application/json", "{" + " ".repeat(33_000_000)), "too long",
                http("200 OK", "text/html", "<p>Welcome"), "not the admin address",
                http("401 Unauthorized", "text/plain", ""), "admin token");
        Hush proxy = proxy(
                "admin.peers = " + peers.keySet().stream().map(FakeServer::port).toList());
        FutureTask<Offenders> answer = new FutureTask<>(() -> proxy.admin().get("/api/offenders", Offenders.class));
        new Thread(answer).start();
        asked.get();
        assertThat(proxy.admin().get("/livez")).contains("ok");
        assertThat(proxy.admin()
                        .get("/api/offenders?peers=false", Offenders.class)
                        .missing())
                .isEmpty();

        assertThat(answer.get().replicas()).hasSize(1);
        await().untilAsserted(() -> {
            Map<String, String> reasons = proxy.admin().get("/api/sessions", Fleet.Sessions.class).missing().stream()
                    .collect(toMap(Missing::address, Missing::reason));
            peers.forEach((peer, reason) ->
                    assertThat(reasons.get("127.0.0.1:" + peer.port())).contains(reason));
        });
    }

    private FakeServer http(String status, String type, String body) throws IOException {
        return own(new FakeServer(client -> {
            StringBuilder request = new StringBuilder();
            while (request.indexOf("\r\n\r\n") < 0 && request.length() < 1000) {
                request.append(client.bytes(1));
            }
            client.send("HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s"
                    .formatted(status, type, body.length(), body));
        }));
    }

    /** Runs floods through the balancer, and returns the bytes of notices that the clients of each replica read. */
    private long[] work(Peer balancer, List<ProxyProcess> replicas) throws IOException {
        long[] heard = new long[replicas.size()];
        for (int i = 0; i < 9; i++) {
            try (Wire client = Wire.login(balancer.port(), "application_name", "app" + i % 2)) {
                int pid = pid(client);
                long bytes = client.send(Frame.query("select flood(" + (100 + 37 * i) + ")"))
                        .weigh('N');
                for (int replica = 0; replica < heard.length; replica++) {
                    boolean there = replicas
                            .get(replica)
                            .admin()
                            .get("/api/sessions?peers=false", Fleet.Sessions.class)
                            .sessions()
                            .stream()
                            .anyMatch(each -> each.pid() == pid);
                    heard[replica] += there ? bytes : 0;
                }
            }
        }
        return heard;
    }

    /** A JVM that has just started may need more than a peer's two seconds, so this asks until all have answered. */
    private static Offenders assertTop(String[] admins, long bytes, int replicas) {
        String[] command =
                Stream.concat(Stream.of("top", "--json"), Stream.of(admins)).toArray(String[]::new);
        Offenders top = await().until(
                        () -> Json.read(Offenders.class, pghush(command).out()),
                        report -> report.replicas().size() == replicas
                                && report.missing().size() == 3 - replicas);
        assertThat(top.offenders()).hasSize(2);
        assertThat(top.offenders().stream().mapToLong(OffenderRow::bytes).sum())
                .isEqualTo(bytes)
                .isEqualTo(top.noticeBytes());
        return top;
    }
}
