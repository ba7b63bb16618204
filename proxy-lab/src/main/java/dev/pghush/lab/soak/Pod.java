package dev.pghush.lab.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.internal.config.DefaultRules;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * A bad day in a small pod on a large node: stalled readers, blocked COPYs, idle sessions and a flood at once, all on a
 * real server, while the page and a scraper poll and a neighbour asks for one row.
 */
final class Pod implements AutoCloseable {
    private static final long MIB = 1 << 20;
    static final long MAX_MEMORY = 112 * MIB;
    private static final long MAX_WAIT_MILLIS = 100;

    /** Patterns without a literal to look for, which only the second flood has to pass. */
    private static final String RULES = IntStream.range(0, 20)
            .mapToObj(i -> "{ name = slow" + i + ", action = drop, match { application = costly, message = "
                    + "\"\"\"(?i)\\w+ 7\\d+ .*(started|finished)$\"\"\" } }\n")
            .collect(joining("", "rules = [\n", DefaultRules.text() + "]\n"));

    // Rows of 1 kB: several times what the sockets between the proxy and a stalled peer hold.
    private static final int ROWS = 3000;
    private static final int COPY_ROWS = 1500;

    private static final String FLOOD = "select flood(2000000000)";
    private static final String ROW = "x".repeat(999);
    private static final String COPY_CHUNK = new Frame('d', (ROW + "\n").repeat(50)).wire();

    private final Postgres postgres;
    private final ProxyProcess proxy;
    private final CheckedWorkload workload;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Wire> clients = new ArrayList<>();
    private final LongAccumulator peakMemory = new LongAccumulator(Math::max, 0);
    private final LongAdder chunksCopied = new LongAdder();
    private volatile boolean over;

    private Pod(Postgres postgres, Scratch scratch, String settings) throws IOException, SQLException {
        this.postgres = postgres;
        Certificates.Pair identity = Certificates.issue("localhost", null);
        proxy = new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                postgres.port(),
                "listen.tls { required = false, " + identity.install(scratch, "pod") + " }\n" + RULES + settings,
                ProxyProcess.SMALL_POD);
        workload = new CheckedWorkload(proxy.port());
    }

    /** The short form has a quarter of the sessions, and a budget that they fill all the same. */
    static void soak(boolean brief) throws IOException, SQLException {
        try (Scratch scratch = new Scratch();
                Postgres postgres = new Postgres("max_connections = 2700", "autovacuum = off");
                Pod pod = new Pod(postgres, scratch, brief ? "limits.memory = 2MiB" : "")) {
            pod.run(brief ? 4 : 1);
        } catch (ExecutionException | InterruptedException e) {
            throw new IOException("a client failed: " + e.getMessage(), e);
        }
    }

    @Override
    public void close() throws IOException {
        over = true;
        for (Wire client : clients) {
            client.tcp().close();
        }
        threads.shutdownNow();
        workload.close();
        proxy.close();
    }

    private void run(int divisor) throws IOException, SQLException, ExecutionException, InterruptedException {
        List<Future<?>> pollers = List.of(
                every(20, () -> peakMemory.accumulate(proxy.process().anonymousBytes())),
                every(1000, () -> proxy.admin().get("/metrics")),
                every(1000, () -> {
                    proxy.admin().get("/api/overview");
                    proxy.admin().get("/api/offenders");
                }));
        for (int i = 0; i < 2000 / divisor; i++) {
            login(false).query("select flood(1)");
        }
        List<Wire> readers = stallReaders(400 / divisor);
        List<Future<List<Frame>>> copies;
        String stalled;
        try (Connection blocker = Sql.connect(postgres.port())) {
            Sql.value(blocker, "select pg_advisory_lock(1)");
            copies = blockCopies(200 / divisor);
            long usual = slowestBesideAFlood("usual", 4000 / divisor, divisor > 1);
            long costly = slowestBesideAFlood("costly", 1000 / divisor, divisor > 1);
            long buffered = proxy.admin().metric("pghush_buffered_bytes");
            long limit = proxy.admin().metric("pghush_buffered_limit_bytes");
            Soak.check(buffered > limit / 4 && buffered <= limit, buffered + " bytes were buffered, of " + limit);
            stalled = String.format(
                    Locale.ROOT,
                    "%.1f of %.1f MiB buffered, a neighbour's slowest query %d ms (%d ms with 20 slow rules)",
                    (double) buffered / MIB,
                    (double) limit / MIB,
                    usual,
                    costly);
        }
        for (Future<Long> read : threads.invokeAll(readers.stream()
                .<Callable<Long>>map(reader -> () -> reader.weigh('D'))
                .toList())) {
            Soak.check(read.get() == ROWS * (ROW.length() + 11L), "a reader lost rows");
        }
        for (Future<List<Frame>> copy : copies) {
            Soak.check(copy.get().contains(new Frame('C', "COPY 0\0")), "a COPY failed: " + copy.get());
        }
        Soak.check(
                postgres.sql("select last_value from copied").equals(String.valueOf((long) copies.size() * COPY_ROWS)),
                "a COPY lost rows");
        over = true;
        for (Future<?> poller : pollers) {
            poller.get();
        }
        Soak.check(peakMemory.get() < MAX_MEMORY, "RssAnon reached " + peakMemory.get() / MIB + " MiB");
        Soak.passed(
                "%d stalled TLS readers, %d blocked COPYs, %d idle sessions and a flood in 128 MiB"
                        .formatted(readers.size(), copies.size(), 2000 / divisor),
                "%s, RssAnon at most %d MiB, %s, every row arrived"
                        .formatted(
                                proxy.process().awaitOutput("\\d+ event loops").group(),
                                peakMemory.get() / MIB,
                                stalled),
                proxy,
                workload);
        // The names of the workload's prepared statements count too. The other sessions stay open, and must hold
        // nothing.
        workload.close();
        Machine.await("the buffers to be freed", () -> proxy.admin().metric("pghush_buffered_bytes") == 0);
    }

    private List<Wire> stallReaders(int count) throws IOException {
        List<Wire> readers = new ArrayList<>();
        while (readers.size() < count) {
            readers.add(login(true)
                    .send(Frame.query(
                            "select repeat('x', " + ROW.length() + ") from generate_series(1, " + ROWS + ")")));
        }
        // A backend may get to its end, if the rest of its rows fit into the sockets.
        awaitBackends("query like '%generate_series%' and wait_event_type = 'Client'", count);
        return readers;
    }

    /** Each COPY waits for a lock at its first row. It counts its rows and stores none. */
    private List<Future<List<Frame>>> blockCopies(int count) throws IOException, SQLException {
        postgres.sql("create table sink (pad text); create sequence copied");
        List<Future<List<Frame>>> copies = new ArrayList<>();
        while (copies.size() < count) {
            Wire client = login(true)
                    .send(Frame.query("copy sink from stdin where pg_advisory_xact_lock_shared(1) is null"
                            + " or nextval('copied') < length(pad) - 999"));
            copies.add(threads.submit(() -> {
                for (int rows = 0; rows < COPY_ROWS; rows += 50) {
                    client.send(COPY_CHUNK);
                    chunksCopied.increment();
                }
                return client.send(new Frame('c', "")).answer();
            }));
        }
        awaitBackends("wait_event = 'advisory'", count);
        long[] before = {-1};
        Machine.await("the COPYs to stall", () -> {
            workload.verify();
            return before[0] == (before[0] = chunksCopied.sum());
        });
        return copies;
    }

    /** The longest time in milliseconds that one of so many queries of a neighbour takes, while another session floods. */
    private long slowestBesideAFlood(String application, int queries, boolean brief)
            throws IOException, SQLException, ExecutionException, InterruptedException {
        // Loops take new sessions in turn, so each loop gets a neighbour.
        List<Wire> neighbours = List.of(login(true), login(true), login(true));
        Wire flooder = login(false, "application_name", application).send(Frame.query(FLOOD));
        Future<Long> flood = threads.submit(() -> flooder.weigh('N'));
        long[] millis = new long[queries];
        for (int i = 0; i < queries; i++) {
            LockSupport.parkNanos(MILLISECONDS.toNanos(2));
            long start = System.nanoTime();
            neighbours.get(i % neighbours.size()).send(Frame.query("select 1")).ready();
            millis[i] = NANOSECONDS.toMillis(System.nanoTime() - start);
        }
        Soak.check(!flood.isDone(), "the flood ended early");
        postgres.sql("select pg_cancel_backend(pid) from pg_stat_activity where query = '" + FLOOD + "'");
        flood.get();
        Arrays.sort(millis);
        // The short form runs on shared machines, which can stop any process for a moment. A held loop shows in a
        // third.
        long checked = millis[brief ? queries * 99 / 100 : queries - 1];
        Soak.check(checked < MAX_WAIT_MILLIS, "a neighbour waited " + checked + " ms");
        return millis[queries - 1];
    }

    private Wire login(boolean tls, String... parameters) throws IOException {
        Wire client = tls ? Wire.connectNarrow(proxy.port()).secure() : Wire.connect(proxy.port());
        clients.add(client);
        // With so many at once, a client can wait a long time for the server.
        client.socket().setSoTimeout(0);
        return client.send(Wire.startup(0, parameters)).ready();
    }

    private void awaitBackends(String condition, int count) {
        Machine.await(
                count + " backends with " + condition,
                () -> postgres.sql("select count(*) from pg_stat_activity where " + condition)
                        .equals(String.valueOf(count)));
    }

    interface Poll {
        void run() throws IOException;
    }

    private Future<?> every(long millis, Poll poll) {
        Callable<Boolean> polling = () -> {
            while (!over) {
                poll.run();
                Thread.sleep(millis);
            }
            return true;
        };
        return threads.submit(polling);
    }
}
