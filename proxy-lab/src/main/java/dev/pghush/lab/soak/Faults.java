package dev.pghush.lab.soak;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.lab.os.Cleanup;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Breaks what is around one proxy, which runs with Netty's leak detector at its most thorough. */
final class Faults implements AutoCloseable {
    private static final String RULES = """
            rules = [
              { name = logged, match.message = "^x+$", action = drop, log = true }
              { name = unread, match.application = unread, action = pass }
              { name = all, action = first, count = 3, per = statement, strip = [context], replay-before-error = 2 }
            ]""";
    private static final Frame ENDLESS = Frame.query("select flood(2000000000)");

    private final Postgres postgres;
    private final int repeats;
    private final ProxyProcess proxy;
    private final CheckedWorkload workload;

    Faults(Postgres postgres, int repeats) throws IOException, SQLException {
        this.postgres = postgres;
        this.repeats = repeats;
        proxy = new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                postgres.port(),
                RULES,
                "-Dio.netty.leakDetection.level=paranoid -Dio.netty.leakDetection.targetRecords=1");
        workload = new CheckedWorkload(proxy.port());
    }

    void run() throws IOException, SQLException {
        workload.verify();
        databaseKilled();
        databaseRestarted();
        databaseFrozen();
        clientsReset();
        clientsHalfClosed();
        clientsUnread();
        clientsDieInAFlood();
        logReaderStalls();
        configurationBroken();
        // A leak is reported only after a collection, when the next buffers are made.
        long collections = proxy.admin().soFar("jvm_gc_pause_seconds_count");
        Machine.await(
                "two collections",
                () -> workload.verify() > 0 && proxy.admin().soFar("jvm_gc_pause_seconds_count") > collections + 1);
        workload.verify();
        String log = proxy.process().output();
        Soak.check(!log.contains("LEAK") && !log.contains("\tat "), "the log has a leak or a stack trace:\n" + log);
        step("the leak detector", "nothing reported");
    }

    @Override
    public void close() throws IOException {
        workload.close();
        proxy.close();
    }

    private void databaseKilled() throws IOException {
        workload.expectOutage();
        try (Wire client = flooding()) {
            postgres.signalAll("KILL");
            client.answer();
        }
        Machine.await("the port to close", () -> !Machine.listening(postgres.port()));
        try (Wire client = Wire.connect(proxy.port()).send(Wire.startup(0))) {
            Soak.check(client.read().field('C').equals("57P03"), "a client got no error while the database was down");
        }
        // The old postmaster counts as running until the system has reaped it.
        Machine.await("the database to start", () -> {
            try {
                postgres.start();
                return true;
            } catch (IOException notYet) {
                return false;
            }
        });
        step("the database is killed", "");
    }

    private void databaseRestarted() throws IOException {
        workload.expectOutage();
        try (Wire client = flooding()) {
            postgres.stop("fast");
            Soak.check(
                    client.answer().stream().anyMatch(frame -> frame.field('C').equals("57P01")),
                    "the server's last error was lost");
        }
        postgres.start();
        step("the database is restarted", "");
    }

    private void databaseFrozen() throws IOException {
        try (Wire client = Wire.connect(proxy.port())) {
            postgres.signalAll("STOP");
            Cleanup thaw = new Cleanup(() -> postgres.signalAll("CONT"));
            try (thaw) {
                client.send(Wire.startup(0)).socket().setSoTimeout(2000);
                Soak.check(silent(client), "a frozen database answered");
                proxy.admin().get("/livez");
            }
            client.socket().setSoTimeout(60_000);
            client.ready();
        }
        step("the database is frozen", "");
    }

    private static boolean silent(Wire client) throws IOException {
        try {
            client.bytes(1);
            return false;
        } catch (SocketTimeoutException expected) {
            return true;
        }
    }

    private void clientsReset() throws IOException {
        Random random = new Random(1);
        String conversation = Wire.startup(0)
                + Frame.query("select flood(2000) -- " + "x".repeat(60)).wire()
                + Frame.query("select 1").wire();
        for (int i = 0; i < 20 * repeats; i++) {
            String part = conversation.substring(0, 1 + random.nextInt(conversation.length()));
            Wire client = Wire.connect(proxy.port()).send(part);
            (part.length() >= Wire.startup(0).length() ? client.ready() : client).reset();
        }
        step(20 * repeats + " clients are reset mid-frame", "");
    }

    private void clientsHalfClosed() throws IOException {
        for (int i = 0; i < 5 * repeats; i++) {
            try (Wire client = Wire.login(proxy.port()).send(Frame.query("select flood(50)"))) {
                client.socket().shutdownOutput();
                Soak.check(
                        client.answer().contains(new Frame('D', "\0\1\0\0\0\00250")),
                        "a half-closed client lost its result");
            }
        }
        step(5 * repeats + " clients are half-closed", "");
    }

    private void clientsUnread() throws IOException {
        List<Wire> clients = new ArrayList<>();
        for (int i = 0; i < 2 * repeats; i++) {
            clients.add(Wire.login(proxy.port(), "application_name", "unread").send(ENDLESS));
        }
        Machine.await("the backends to block", () -> backends("wait_event = 'ClientWrite'") == clients.size());
        workload.verify();
        for (Wire client : clients) {
            client.close();
        }
        awaitNoFlood();
        step(clients.size() + " clients leave a flood unread", "");
    }

    private void clientsDieInAFlood() throws IOException {
        flooding().reset();
        flooding().close();
        long start = System.nanoTime();
        awaitNoFlood();
        step(
                "clients die during a dropped flood",
                "their queries ended within " + NANOSECONDS.toMillis(System.nanoTime() - start) + " ms");
    }

    private void logReaderStalls() throws IOException, SQLException {
        Cleanup stall = proxy.process().stallOutput();
        try (stall) {
            // A burst of logged notices is larger than a pipe, and each bad packet adds a warning.
            Sql.value(proxy.port(), "select say('notice', repeat('x', 1000), 5000)");
            for (int i = 0; i < 100 * repeats; i++) {
                try (Wire client = Wire.connect(proxy.port()).send("GET / HTTP/1.1\r\n")) {
                    client.answer();
                }
            }
            step("the log's reader stalls", "");
        }
    }

    private void configurationBroken() throws IOException {
        try (Wire client = flooding()) {
            proxy.configure("rules = [{ name = ");
            Machine.await(
                    "the failed reload", () -> proxy.admin().metric("pghush_config_reloads_total", "failure") == 1);
            Wire.connect(proxy.port()).send(client.cancelRequest()).close();
            Soak.check(client.answer().size() < 10, "the old rules did not stay in force");
        }
        step("the configuration is broken mid-flood", "");
    }

    /** A session whose endless flood is past the three notices that pass. */
    private Wire flooding() throws IOException {
        Wire client = Wire.login(proxy.port()).send(ENDLESS);
        for (int notices = 0; notices < 3; ) {
            notices += client.read().type() == 'N' ? 1 : 0;
        }
        return client;
    }

    private void awaitNoFlood() {
        Machine.await("the orphaned queries to end", () -> backends("true") == 0);
    }

    private int backends(String condition) throws SQLException {
        return Integer.parseInt(postgres.sql(
                "select count(*) from pg_stat_activity where query like 'select flood(2000000%' and " + condition));
    }

    private void step(String name, String figures) {
        Soak.passed(name, figures, proxy, workload);
    }
}
