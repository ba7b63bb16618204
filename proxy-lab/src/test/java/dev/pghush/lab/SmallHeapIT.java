package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Cleanup;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.InForce;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Rules, counters, tables and admin readers in the heap of a 128 MiB pod. A full heap ends the process. */
@Tag("process")
class SmallHeapIT extends Rig {
    private static final String SUPPRESSED = "pghush_notices_suppressed_total";

    @Test
    void renamedRulesFoldAwayAndTheBooksStillBalance() throws Exception {
        ProxyProcess proxy = start(oneRuleForEachJob("a"));
        everyUserRunsEveryJob(proxy);
        assertThat(proxy.admin().metric(SUPPRESSED, "rule=\"a44\"")).isEqualTo(200);

        proxy.configure(settings(oneRuleForEachJob("b")));
        proxy.process().awaitOutput("Reloaded the configuration");
        everyUserRunsEveryJob(proxy);
        assertThat(proxy.admin().get("/metrics")).doesNotContain("rule=\"a");
        assertThat(proxy.admin().metric(SUPPRESSED, "rule=\"_other\"")).isEqualTo(9000);
        assertThat(proxy.admin().metric(SUPPRESSED, "rule=\"b44\"")).isEqualTo(200);
        assertThat(proxy.admin().balanced()).isTrue();
    }

    @Test
    void aThousandLargePatternsAreTakenAtTheStartAndByAReload() throws Exception {
        IntFunction<String> rules = shift -> rules(
                1000, i -> "name = r" + i + ", match.message = \"^job " + (i + shift) + " .{1,900}$\", action = drop");
        ProxyProcess proxy = start(rules.apply(0));
        proxy.process().awaitOutput("the rest are compiled when needed");
        assertThat(raise(login(proxy.port()), Stream.of("job 0 x", "job 999 x", "job 1000 x")))
                .containsExactly("job 1000 x");

        proxy.configure(settings(rules.apply(1)));
        proxy.process().awaitOutput("Reloaded the configuration");
        assertThat(raise(login(proxy.port()), Stream.of("job 0 x", "job 999 x", "job 1000 x")))
                .containsExactly("job 0 x");
    }

    @Test
    void aFileThatWouldFillTheHeapIsRefusedByAReload() throws Exception {
        ProxyProcess proxy = start(ProxyProcess.DROP_ALL);
        proxy.configure(settings("attribution.skip-functions = [" + "f,".repeat(300_000) + "]"));
        proxy.process().awaitOutput("the old rules stay in force: .* reading it would take about");
        assertThat(raise(login(proxy.port()), Stream.of("dropped"))).isEmpty();
    }

    @Test
    void renamedRoutesWithSessionsCountAgainstTheMemoryAndAReloadThatDoesNotFitIsRefused() throws Exception {
        String rules = rules(200, i -> "name = r" + i + ", match.message = \"job " + i + " \", action = drop");
        ProxyProcess proxy = start(rules + routes("a", 25), ProxyProcess.SMALL_POD);
        long limit = proxy.admin().metric("pghush_sessions_limit");
        List<Wire> sessions = new ArrayList<>();
        for (int renaming = 1; renaming <= 8; renaming++) {
            for (InForce.Route route : inForce(proxy).routes()) {
                if (route.sessions() == 0) {
                    Wire session = login(Integer.parseInt(route.listen().replaceAll(".*:", "")));
                    assertThat(raise(session, Stream.of("job 7 ran"))).isEmpty();
                    sessions.add(session);
                }
            }
            reload(proxy, rules + routes("name" + renaming, 25));
        }
        assertThat(inForce(proxy).reloadProblems()).singleElement().asString().contains("50 removed routes");
        assertThat(proxy.admin().metric("pghush_sessions_limit")).isLessThan(limit / 2);

        // A file that removes nothing more is taken.
        reload(proxy, rules + routes("name1", 25));
        assertThat(inForce(proxy).reloadProblems()).isEmpty();
        for (Wire session : sessions) {
            assertThat(raise(session, Stream.of("job 7 ran", "alive"))).containsExactly("alive");
            session.close();
        }
        await().until(() -> proxy.admin().metric("pghush_sessions_limit") == limit);
        reload(proxy, rules + routes("last", 25));
        assertThat(inForce(proxy).reloadProblems()).isEmpty();
    }

    @Test
    void aCostlyPatternIsWarnedOfAndItsLongNoticeIsCounted() throws Exception {
        String rule = "rules = [{ name = slow, match.message = \"(?i)\\\\w.{0,900}(failed|error)\", action = drop }]";
        Path file = scratch.write("slow.conf", ProxyProcess.file(5432, rule));
        assertThat(pghush("check", "--config", file.toString()).err()).contains("rule \"slow\" can run out of steps");

        ProxyProcess proxy = start(rule);
        proxy.process().awaitOutput("rule \"slow\" can run out of steps");
        String lengthy = "x".repeat(62_000) + " failed";
        assertThat(raise(login(proxy.port()), Stream.of(lengthy, "it failed"))).containsExactly(lengthy);
        assertThat(proxy.admin().metric("pghush_rule_undecided_total", "rule=\"slow\""))
                .isOne();
        proxy.process().awaitOutput("ran out of steps for a notice");
    }

    @Test
    void fullTablesAndStalledReadersLeaveRoomForSessionsAndAReload() throws Exception {
        String rules = oneRuleForEachJob("a")
                + IntStream.range(0, 40)
                        .mapToObj(
                                i -> "rules += { name = d" + i + ", action = dedupe, per = global, continue = true }\n")
                        .collect(joining())
                + "rules += { name = rest, action = drop, log = true }\n";
        // What the sessions may take is left out of the heap.
        ProxyProcess proxy = start(rules, "-Xmx28m");
        everyUserRunsEveryJob(proxy);
        for (int i = 0; i < 16; i++) {
            stalledReader(proxy, "/api/tail");
        }
        try (Cleanup unused = proxy.process().stallOutput()) {
            for (int session = 0; session < 6; session++) {
                Wire client = login(proxy.port());
                for (int batch = 0; batch < 20; batch++) {
                    int first = (session * 20 + batch) * 100;
                    raise(client, IntStream.range(first, first + 100).mapToObj(i -> Frame.word(i) + " y".repeat(500)));
                }
            }
        }
        for (int i = 0; i < 48; i++) {
            stalledReader(proxy, i % 2 == 0 ? "/metrics" : "/api/offenders?limit=1000");
        }
        proxy.configure(settings(rules.replace("name = ", "name = new-")));
        await().until(() -> proxy.admin().metric("pghush_config_reloads_total", "result=\"success\"") == 1);
        assertThat(proxy.admin().get("/api/offenders?limit=1000"))
                .contains(" y y y")
                .endsWith("]}\n");
        assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(9000 + 12_000);
        assertThat(proxy.admin().balanced()).isTrue();
    }

    private ProxyProcess start(String rules) throws IOException {
        return start(rules, "-Xmx40m");
    }

    /** A proxy before a server that raises each line of a query as a notice. */
    private ProxyProcess start(String rules, String heap) throws IOException {
        FakeServer server = own(new FakeServer(client -> {
            client.packet();
            client.send(Frame.AUTHENTICATED, Frame.READY);
            for (Frame query = client.read(); query.type() == 'Q'; query = client.read()) {
                Stream<Frame> notices = query.body().replace("\0", "").lines().map(Frame::notice);
                client.send(Stream.concat(notices, Stream.of(Frame.READY)).toArray(Frame[]::new));
            }
        }));
        return own(new ProxyProcess(ProxyProcess.launcher(Machine.checkout()), server.port(), settings(rules), heap));
    }

    private static void reload(ProxyProcess proxy, String rules) throws IOException {
        long before = proxy.admin().metric("pghush_config_reloads_total");
        proxy.configure(settings(rules));
        await().pollInterval(Duration.ofMillis(300))
                .until(() -> proxy.admin().metric("pghush_config_reloads_total") > before);
    }

    private static InForce inForce(ProxyProcess proxy) throws IOException {
        return proxy.admin()
                .get("/api/overview", Fleet.Overview.class)
                .replicas()
                .get(0)
                .inForce();
    }

    private static String routes(String prefix, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> "{ name = " + prefix + "-" + i + " }")
                .collect(joining(", ", "routes = [", "]\n"));
    }

    /** Asks for a route, and reads no more than the start of the answer. */
    private void stalledReader(ProxyProcess proxy, String path) throws IOException {
        Socket socket = own(new Socket());
        socket.setReceiveBufferSize(1024);
        socket.connect(new InetSocketAddress(
                InetAddress.getLoopbackAddress(), proxy.admin().port()));
        assertThat(new Wire(socket)
                        .send("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n")
                        .bytes(12))
                .isEqualTo("HTTP/1.1 200");
    }

    private static void everyUserRunsEveryJob(ProxyProcess proxy) throws IOException {
        for (int user = 0; user < 200; user++) {
            try (Wire client = Wire.login(proxy.port(), "user", "user" + user)) {
                assertThat(raise(client, IntStream.range(0, 45).mapToObj(job -> "job " + job + " ran")))
                        .isEmpty();
            }
        }
    }

    private static List<String> raise(Wire client, Stream<String> messages) throws IOException {
        List<Frame> answer = client.query(messages.collect(joining("\n")));
        assertThat(answer).endsWith(Frame.READY);
        return notices(answer);
    }

    private static String oneRuleForEachJob(String prefix) {
        return rules(45, i -> "name = " + prefix + i + ", match.message = \"job " + i + " \", action = drop");
    }

    private static String rules(int count, IntFunction<String> rule) {
        return IntStream.range(0, count).mapToObj(rule).collect(joining(" }\n{ ", "rules = [{ ", " }]\n"));
    }

    private static String settings(String rules) {
        return "network.threads = 3, summary.enabled = false\n" + rules;
    }
}
