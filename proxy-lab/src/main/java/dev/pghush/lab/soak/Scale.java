package dev.pghush.lab.soak;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;

/** Many sessions, connections, texts and names, through one proxy. A fake server plays all but the checked workload. */
final class Scale implements AutoCloseable {
    private static final long MIB = 1 << 20;
    private static final String RULES = """
            rules = [
              { name = repeats, action = dedupe, per = database, continue = true }
              { name = by-application, action = rate-limit, rate = "10/s", per = application }
            ]""";

    private final int realPort;
    private final int divisor;
    private final FakeServer server;
    private final ProxyProcess proxy;
    private final CheckedWorkload workload;
    private final AtomicLong texts = new AtomicLong();

    /** {@code divisor} shrinks the counts for a short run. */
    Scale(Postgres postgres, int divisor) throws IOException, SQLException {
        this.realPort = postgres.port();
        this.divisor = divisor;
        server = new FakeServer(this::serve);
        proxy = new ProxyProcess(server.port(), RULES);
        workload = new CheckedWorkload(proxy.port());
    }

    void run() throws IOException {
        churn();
        distinctTexts();
        distinctNames();
        idleSessions();
    }

    @Override
    public void close() throws IOException {
        workload.close();
        proxy.close();
        server.close();
    }

    private void churn() throws IOException {
        int count = 100_000 / divisor;
        // Memory grows at first, while the JVM compiles this path.
        connectAndLeave(20_000);
        long resident = resident();
        long descriptors = proxy.admin().metric("process_files_open_files");
        connectAndLeave(count);
        Machine.await(
                "the descriptors to be closed", () -> proxy.admin().metric("process_files_open_files") <= descriptors);
        step(
                count + " connects and disconnects",
                "descriptors " + descriptors + " -> " + proxy.admin().metric("process_files_open_files") + ", "
                        + flat(resident));
    }

    private void connectAndLeave(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            try (Wire client = Wire.login(proxy.port(), "user", "fake")) {
                client.send(new Frame('X', "")).bytes(1);
            }
        }
    }

    private void distinctTexts() throws IOException {
        int count = 10_000_000 / divisor;
        try (Wire client = Wire.login(proxy.port(), "user", "fake")) {
            seconds(client, 1_000_000);
            double tenth = seconds(client, count / 10);
            long resident = resident();
            long series = series();
            double whole = seconds(client, count);
            Soak.check(series() == series, "the number of series grew");
            step(
                    count + " distinct texts",
                    String.format(
                            Locale.ROOT,
                            "%.1f s, %.1f times a tenth of them, %s, %d series before and after",
                            whole,
                            whole / tenth,
                            flat(resident),
                            series));
        }
    }

    private static double seconds(Wire client, int notices) throws IOException {
        long start = System.nanoTime();
        client.send(Frame.query(String.valueOf(notices))).weigh('N');
        return (System.nanoTime() - start) / 1e9;
    }

    private void distinctNames() throws IOException {
        visit(0, 1000);
        long resident = resident();
        long series = series();
        int count = 10_000 / Math.min(divisor, 2);
        visit(1000, count);
        // The series of _other for a rule can appear late, but nothing else can.
        Soak.check(series() <= series + 2, "the number of series grew");
        step(
                count + " distinct users, databases and applications",
                "series " + series + " -> " + series() + ", " + flat(resident));
    }

    private void visit(int first, int count) throws IOException {
        for (int i = first; i < first + count; i++) {
            try (Wire client =
                    Wire.login(proxy.port(), "user", "fake" + i, "database", "d" + i, "application_name", "a" + i)) {
                client.query("20");
                client.send(new Frame('X', ""));
            }
        }
    }

    private void idleSessions() throws IOException {
        // This process holds both ends of each session, as the proxy does, and a few more files.
        int count = (int) Math.min(10_000, proxy.admin().metric("pghush_sessions_limit") - 100);
        long resident = resident();
        List<Wire> clients = new ArrayList<>();
        try {
            while (clients.size() < count) {
                clients.add(Wire.login(proxy.port(), "user", "fake-idle"));
            }
            long each = (resident() - resident) / count;
            Soak.check(proxy.admin().metric("pghush_sessions_active") > count, "idle sessions were closed");
            Soak.check(count < 2000 || each <= 16 * 1024, "an idle session takes " + each + " bytes");
            step(count + " idle sessions", String.format(Locale.ROOT, "%.1f KiB resident each", each / 1024.0));
        } finally {
            for (Wire client : clients) {
                client.close();
            }
        }
    }

    private void serve(Wire client) throws IOException {
        String startup = client.packet();
        if (!startup.contains("fake")) {
            relayToPostgres(client, startup);
            return;
        }
        client.send(Frame.AUTHENTICATED, Frame.READY);
        if (startup.contains("fake-idle")) {
            return;
        }
        for (Frame request = client.read(); request.type() == 'Q'; request = client.read()) {
            StringBuilder batch = new StringBuilder();
            for (int left = Integer.parseInt(request.body().trim()); left > 0; left--) {
                batch.append(Frame.notice("event " + Frame.word(texts.incrementAndGet()))
                        .wire());
                if (batch.length() > 60_000) {
                    client.send(batch.toString());
                    batch.setLength(0);
                }
            }
            client.send(batch + Frame.READY.wire());
        }
        client.close();
    }

    private void relayToPostgres(Wire client, String startup) throws IOException {
        try (client;
                Wire real = Wire.connect(realPort)) {
            real.send(Frame.int32(startup.length() + 4) + startup);
            Thread back = new Thread(new FutureTask<>(() ->
                    real.socket().getInputStream().transferTo(client.socket().getOutputStream())));
            back.setDaemon(true);
            back.start();
            client.socket().getInputStream().transferTo(real.socket().getOutputStream());
        }
    }

    private long resident() throws IOException {
        return proxy.process().residentBytes(false);
    }

    private long series() throws IOException {
        return proxy.admin()
                .get("/metrics")
                .lines()
                .filter(line -> line.startsWith("pghush_"))
                .count();
    }

    /** The JVM's own memory moves by some MiB as it compiles and collects. */
    private String flat(long before) throws IOException {
        long after = resident();
        String change = "resident " + before / MIB + " -> " + after / MIB + " MiB";
        Soak.check(after - before < 24 * MIB, "memory grew: " + change);
        return change;
    }

    private void step(String name, String figures) {
        Soak.passed(name, figures, proxy, workload);
    }
}
