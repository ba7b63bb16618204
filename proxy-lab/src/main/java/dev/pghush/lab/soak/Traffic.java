package dev.pghush.lab.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.Statements;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The counting of statements in a small pod, at sizes that a real server would take minutes for. All steps share one proxy,
 * so each meets the full tables of those before it. After each, the totals must be what the clients have read.
 */
final class Traffic implements AutoCloseable {
    private static final long MIB = 1 << 20;
    private static final int BATCH = 50;
    private static final int PREPARED = 5;
    private static final int MEGABYTE = 1_000_000;
    private static final int COLUMN_BYTES = 1000 * MEGABYTE;
    private static final String BLOB = "select blob from blobs";
    private static final Frame COMPLETE = new Frame('C', "SELECT 1\0");
    private static final Frame SYNC = new Frame('S', "");

    private static final List<String> COLUMNS =
            IntStream.range(0, 20).mapToObj(i -> "customer_field_" + i).toList();
    private static final Frame DESCRIPTION = description(COLUMNS);
    private static final Frame ROW =
            new Frame('D', "\0" + (char) COLUMNS.size() + (Frame.int32(5) + "value").repeat(COLUMNS.size()));
    private static final String SELECT =
            COLUMNS.stream().map(name -> "\"orders\".\"" + name + "\"").collect(joining(", ", "select ", " from "));

    private final FakeServer server = new FakeServer(Traffic::serve);
    private final ProxyProcess proxy =
            new ProxyProcess(ProxyProcess.launcher(Machine.checkout()), server.port(), "", ProxyProcess.SMALL_POD);
    private final ScheduledExecutorService timer = Executors.newScheduledThreadPool(2);
    private final LongAccumulator peakMemory = new LongAccumulator(Math::max, 0);
    private final List<Future<?>> pollers;
    private final List<Wire> clients = new ArrayList<>();
    private long received;

    private Traffic() throws IOException {
        pollers = List.of(
                every(20, () -> peakMemory.accumulate(proxy.process().anonymousBytes())), every(1000, this::poll));
    }

    /** The short form has fewer statements and sessions, but enough to fill the tables. */
    static void soak(boolean brief) throws IOException {
        try (Traffic traffic = new Traffic()) {
            traffic.differentStatements(brief ? 20_000 : 1_000_000);
            traffic.longQuery();
            traffic.longColumn();
            traffic.preparedStatements(brief ? 1000 : 10_000);
        }
    }

    @Override
    public void close() throws IOException {
        timer.shutdownNow();
        for (Wire client : clients) {
            client.close();
        }
        proxy.close();
        server.close();
    }

    private void differentStatements(int count) throws IOException {
        // Loops take new sessions in turn, so each fills its table.
        List<Wire> sessions = List.of(login(), login(), login());
        for (int first = 0; first < count; first += BATCH) {
            Wire session = sessions.get(first / BATCH % sessions.size());
            session.send(IntStream.range(first, first + BATCH)
                    .mapToObj(i -> Frame.query(select("table" + i)))
                    .toArray(Frame[]::new));
            for (int i = 0; i < BATCH; i++) {
                read(session);
            }
        }
        passed(count + " different statements", report().total() + " listed");
    }

    /** A quarter each is names, a list, a literal and a comment. */
    private void longQuery() throws IOException {
        int quarter = 25 * MEGABYTE;
        Frame query = Frame.query(
                "select " + "a.b, ".repeat(quarter / 5) + "1 from lengthy where id in (" + "123, ".repeat(quarter / 5)
                        + "0) and name = '" + "x".repeat(quarter) + "' /*" + "y".repeat(quarter) + "*/");
        read(login().send(query));
        Statements.Entry counted = report().statements().stream()
                .filter(each -> each.statement().endsWith("from lengthy where id in (...) and name = ?"))
                .findFirst()
                .orElseThrow();
        Soak.check(counted.requestBytes() == query.wire().length(), "the long query was counted as " + counted);
        passed("100 MB of SQL in one query", "");
    }

    private void longColumn() throws IOException {
        read(login().send(Frame.query(BLOB)));
        Statements.Entry largest = report().statements().get(0);
        Soak.check(
                largest.columns().equals(List.of(new StatementRow.Column("blob", COLUMN_BYTES, false))),
                "the largest statement is " + largest);
        passed("a column of 1 GB", "");
    }

    /** Each session prepares the statements of its application, and later runs them and one of its own. */
    private void preparedStatements(int count) throws IOException {
        List<Wire> served = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Wire client = Wire.connect(proxy.port());
            List<Frame> greeting = client.send(Wire.startup(0)).answer();
            if (greeting.contains(Frame.READY)) {
                received += greeting.stream()
                        .mapToLong(frame -> frame.wire().length())
                        .sum();
                clients.add(client);
                served.add(client);
                read(client.send(forEachPrepared(name -> parse(name, select(name))) + SYNC.wire()));
            } else {
                client.close();
                Soak.check(greeting.get(0).field('C').equals("53300"), "a session got " + greeting);
            }
        }
        for (int i = 0; i < served.size(); i++) {
            read(served.get(i)
                    .send(forEachPrepared(Traffic::execute)
                            + parse("", select("own" + i))
                            + execute("")
                            + SYNC.wire()));
        }
        long calls = report().statements().stream()
                .filter(each -> each.statement().contains("from prepared"))
                .mapToLong(Statements.Entry::calls)
                .sum();
        long weight = heapFreedByClosing(served) / served.size();
        passed(
                count + " sessions with " + PREPARED + " prepared statements",
                "%d served at %d bytes of heap each, %d of their %d calls named"
                        .formatted(served.size(), weight, calls, PREPARED * served.size()));
        Soak.check(weight <= Weight.SESSION.heap(), "a session takes more heap than it is admitted with");
    }

    /** This leaves out the shared tables, which keep what the sessions have added, and what the budget was charged. */
    private long heapFreedByClosing(List<Wire> sessions) throws IOException {
        long before = liveHeap() - proxy.admin().metric("pghush_buffered_bytes");
        for (Wire session : sessions) {
            session.close();
        }
        clients.removeAll(sessions);
        Machine.await("the sessions' end", () -> proxy.admin().metric("pghush_sessions_active") == clients.size());
        return before - (liveHeap() - proxy.admin().metric("pghush_buffered_bytes"));
    }

    private void passed(String step, String figures) throws IOException {
        TrafficReport.Totals totals = report().totals();
        long parts = totals.statementBytes()
                + totals.startupBytes()
                + totals.betweenStatementsBytes()
                + totals.unlistedBytes();
        Soak.check(
                totals.bytes() == received
                        && parts == received
                        && proxy.admin().metric("pghush_upstream_received_bytes_total") == received,
                "the clients read " + received + " bytes, and the proxy has " + totals);
        Soak.check(
                pollers.stream().noneMatch(Future::isDone),
                "a poller failed:\n" + proxy.process().output());
        long peak = peakMemory.getThenReset();
        Soak.check(peak < Pod.MAX_MEMORY, "RssAnon reached " + peak / MIB + " MiB");
        System.out.printf(
                Locale.ROOT,
                "ok  %s in 128 MiB: %sRssAnon at most %d MiB, live heap %.1f MiB, %d bytes add up%n",
                step,
                figures.isEmpty() ? "" : figures + ", ",
                peak / MIB,
                (double) liveHeap() / MIB,
                received);
    }

    private synchronized void poll() throws IOException {
        proxy.admin().get("/metrics");
        report();
    }

    /** A report that is being made would count as alive, so no poll runs meanwhile. */
    private synchronized long liveHeap() throws IOException {
        return proxy.liveHeap();
    }

    private Statements report() throws IOException {
        return proxy.admin().get("/api/statements?limit=1000", Statements.class);
    }

    private Wire login() throws IOException {
        Wire client = Wire.connect(proxy.port());
        clients.add(client);
        read(client.send(Wire.startup(0)));
        return client;
    }

    private void read(Wire client) throws IOException {
        received += client.weigh(any -> true);
    }

    private Future<?> every(long millis, Pod.Poll poll) {
        return timer.scheduleWithFixedDelay(
                () -> {
                    try {
                        poll.run();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                0,
                millis,
                MILLISECONDS);
    }

    /** As an ORM writes it: longer than what is kept of it, and with tags. */
    private static String select(String table) {
        return SELECT + table + " where id = 1 /*action='index',controller='orders',route='%2F" + table + "'*/";
    }

    private static String forEachPrepared(Function<String, String> messages) {
        return IntStream.range(0, PREPARED)
                .mapToObj(i -> messages.apply("prepared" + i))
                .collect(joining());
    }

    private static String parse(String name, String sql) {
        return new Frame('P', name + "\0" + sql + "\0\0\0").wire() + new Frame('D', "S" + name + "\0").wire();
    }

    private static String execute(String name) {
        return new Frame('B', "\0" + name + "\0".repeat(7)).wire() + new Frame('E', "\0".repeat(5)).wire();
    }

    private static Frame description(List<String> names) {
        return new Frame(
                'T',
                names.stream()
                        .map(name -> name + "\0".repeat(19))
                        .collect(joining("", "\0" + (char) names.size(), "")));
    }

    /** Every statement gives the same row, but for the one with the long column. */
    private static void serve(Wire client) throws IOException {
        client.packet();
        client.send(Frame.AUTHENTICATED, Frame.READY);
        while (true) {
            Frame request = client.read();
            if (request.body().startsWith(BLOB)) {
                client.send(description(List.of("blob")).wire() + 'D' + Frame.int32(10 + COLUMN_BYTES) + "\0\1"
                        + Frame.int32(COLUMN_BYTES));
                String piece = "x".repeat(MEGABYTE);
                for (int sent = 0; sent < COLUMN_BYTES; sent += MEGABYTE) {
                    client.send(piece);
                }
                client.send(COMPLETE, Frame.READY);
                continue;
            }
            switch (request.type()) {
                case 'Q' -> client.send(DESCRIPTION, ROW, COMPLETE, Frame.READY);
                case 'P' -> client.send(new Frame('1', ""));
                case 'D' -> client.send(new Frame('t', "\0\0"), DESCRIPTION);
                case 'B' -> client.send(new Frame('2', ""));
                case 'E' -> client.send(ROW, COMPLETE);
                default -> client.send(Frame.READY);
            }
        }
    }
}
