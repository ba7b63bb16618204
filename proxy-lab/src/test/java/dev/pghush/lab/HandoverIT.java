package dev.pghush.lab;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A new process takes the ports, and the old one keeps its sessions. */
@Tag("process")
class HandoverIT extends Rig {
    private final AtomicInteger connects = new AtomicInteger();
    private volatile boolean done;

    /** SharedPortTest has many more handovers, in every order, without the cost of a process for each. */
    @Test
    void inRepeatedHandoversNoConnectFailsAndNoSessionIsClosed() throws Exception {
        String settings = shared("\"127.0.0.1:" + Machine.freePort() + "\"");
        ProxyProcess present = start(settings);
        int port = present.port();
        List<FutureTask<Void>> clients = List.of(connectSteadily(port), connectSteadily(port));
        for (int round = 0; round < 4; round++) {
            ProxyProcess old = present;
            Wire kept = Wire.login(port);
            int pid = pid(kept);
            kept.query("listen news; select pg_advisory_lock(" + round + ")");
            present = start(settings);

            int before = connects.get();
            old.process().signal("TERM");
            Admin aside = new Admin(Integer.parseInt(
                    old.process().awaitOutput("--admin 127.0.0.1:(\\d+)").group(1)));
            old.process().awaitOutput("has left the ports");

            assertThat(present.admin().get("/readyz")).contains("ok");
            assertThat(aside.get("/api/sessions", Fleet.Sessions.class).sessions())
                    .extracting(Session::pid)
                    .contains(pid);
            assertThat(Sql.value(port, "select pg_try_advisory_lock(" + round + "), pg_notify('news', '')"))
                    .isEqualTo("f");
            assertThat(kept.read().type()).isEqualTo('A');
            assertThat(pid(kept)).isEqualTo(pid);
            kept.close();
            assertThat(old.process().succeed()).doesNotContain("WARN", "ERROR");
            await().until(() -> connects.get() > before);
        }
        done = true;
        for (FutureTask<Void> client : clients) {
            client.get();
        }
    }

    @Test
    void theNewerProcessCanLeaveAgainAndCancelsStillPass() throws Exception {
        String settings = shared("\"127.0.0.1:" + Machine.freePort() + "\"");
        ProxyProcess older = start(settings);
        ProxyProcess newer = start(settings);
        Wire kept = login(older.port());
        FutureTask<Void> client = connectSteadily(older.port());
        await().until(() -> connects.get() > 20);
        newer.process().signal("TERM");
        newer.process().awaitOutput("has left the ports");
        assertThat(newer.process().output()).doesNotContain("WARN", "ERROR");
        int before = connects.get();
        await().until(() -> connects.get() > before + 20 || client.isDone());
        done = true;
        client.get();

        kept.send(Frame.query(SLEEP));
        awaitSleepers(1);
        connect(older.port()).send(kept.cancelRequest());
        assertThat(error(kept.answer())).startsWith("57014");
    }

    @Test
    void aUnixSocketComesBackFromASuccessorThatEndsAndStaysWithOneThatLasts() throws Exception {
        Path folder = scratch.path();
        Path file = scratch.write("unix.conf", ProxyProcess.file(POSTGRES.port(), shared("\"" + folder + "\"")));
        String[] run = {ProxyProcess.launcher(Machine.checkout()).toString(), "run", "--config", file.toString()};
        Child old = own(new Child(run));
        old.awaitOutput("The page");
        for (String signal : List.of("TERM", "KILL")) {
            Child failing = own(new Child(run));
            failing.awaitOutput("The page");
            failing.signal(signal);
            failing.exitStatus();
            await().until(() -> client("psql", 6432, "-h", folder.toString(), "-Atc", "select 7")
                            .exitStatus()
                    == 0);
        }
        own(new Child(run)).awaitOutput("The page");
        old.signal("TERM");
        old.succeed();
        assertThat(client("psql", 6432, "-h", folder.toString(), "-Atc", "select 7")
                        .succeed())
                .isEqualTo("7\n");
    }

    @Test
    void waitingForSessionsRefusesNewOnesAndEndsIdleOnesOnlyAtTheTimeout() throws Exception {
        ProxyProcess proxy =
                own(new ProxyProcess(POSTGRES.port(), "shutdown { wait-for = sessions, drain-timeout = 5s }"));
        Wire idle = login(proxy.port());
        proxy.process().signal("TERM");
        await().until(() ->
                error(connect(proxy.port()).send(Wire.startup(0)).answer()).startsWith("57P03"));
        assertThat(value(idle.query("select 1"))).isEqualTo("1");
        assertThat(error(idle.answer())).startsWith("57P01");
        assertThat(proxy.process().succeed()).contains("still open at shutdown.drain-timeout");
    }

    private static String shared(String listen) throws IOException {
        return "listen { address = %s, reuse-port = true }, admin.address = %d, shutdown { wait-for = sessions, drain-timeout = 1h }"
                .formatted(listen, Machine.freePort());
    }

    private ProxyProcess start(String settings) throws IOException {
        return own(new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()), POSTGRES.port(), settings, "-XX:TieredStopAtLevel=1"));
    }

    /** Most connections only ask for GSS, which the proxy answers itself. That makes many more than the server could take. */
    private FutureTask<Void> connectSteadily(int port) {
        FutureTask<Void> client = new FutureTask<>(() -> {
            while (!done) {
                try (Wire wire = Wire.connect(port)) {
                    assertThat(wire.send(Frame.int32(8) + Frame.int32(80877104)).bytes(1))
                            .isEqualTo("N");
                    if (connects.incrementAndGet() % 20 == 0) {
                        assertThat(value(wire.send(Wire.startup(0)).ready().query("select 1")))
                                .isEqualTo("1");
                    }
                }
                LockSupport.parkNanos(MILLISECONDS.toNanos(4));
            }
            return null;
        });
        new Thread(client).start();
        own(() -> done = true);
        return client;
    }
}
