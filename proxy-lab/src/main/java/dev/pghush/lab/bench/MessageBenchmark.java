package dev.pghush.lab.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.session.LoopContext;
import dev.pghush.core.internal.session.Session;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.RuleEngine;
import dev.pghush.rules.attribution.Attribution;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.server.config.ConfigSource;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The time and the allocation for one message, from the scanner to the books, with more of the path in each stage. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(
        value = 1,
        jvmArgs = {"-XX:+UseSerialGC", "-Dio.netty.leakDetection.level=disabled"})
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
@SuppressWarnings("NullAway.Init") // JMH sets the fields up.
public class MessageBenchmark implements Session.Link {
    private static final int MESSAGES = 400;

    /** The first three have no notices, and {@code scanner} has no rules. */
    @Param({"query", "long-query", "rows", "scanner", "one-rule", "hundred-rules", "attribution"})
    public String stage;

    private Session session;
    private ByteBuf read;

    /** In the stages of queries, each message of the server's is the answer to this. */
    private @Nullable ByteBuf query;

    /** Opens a session and prepares one read. */
    @Setup
    public void open() throws ConfigException {
        String rules = "[" + (stage.equals("hundred-rules") ? Workloads.hundredMisses() : "")
                + "{ name = all, action = drop }]";
        Books books = new Books();
        Verdict drop = new Verdict(new Suppression("all", true, 0, 0), null, List.of());
        NoticePolicy policy = stage.equals("scanner")
                ? view -> (notice, now) -> drop
                : new RuleEngine(
                        new ConfigSource(null, Map.of("PGHUSH_RULES", rules), Map.of())
                                .load()
                                .rules(),
                        1,
                        books,
                        stage.equals("attribution")
                                ? List.of(new Attribution(List.of(), books, 10), new Tail())
                                : List.of());
        Budget budget = new Budget(1 << 24);
        Workspace loop = new Workspace(budget, budget.allocator(), System::nanoTime);
        loop.countTraffic(new TrafficTable(1 << 22, 1024, application -> true), new LabelSets(10));
        session = new Session(
                new LoopContext(
                        loop, SessionIdentity.DEFAULT_ROUTE, policy, books.ledger(), new LabelSets(10), 1 << 16),
                (StartupMessage) requireNonNull(StartupPacket.read(buffer(Wire.startup(0)))),
                InetAddress.getLoopbackAddress(),
                true,
                this);
        session.takeTurn(buffer(Frame.AUTHENTICATED.wire() + Frame.READY.wire()), System.nanoTime());
        if (stage.endsWith("query")) {
            String sql = stage.equals("query") ? "SELECT abalance FROM pgbench_accounts WHERE aid = " : Loads.LONG_SQL;
            query = buffer(Frame.query(sql + 123456).wire());
            read = buffer(Frame.READY.wire());
            return;
        }
        session.fromClient(buffer(Frame.query("select flood(1)").wire()), 0);
        read = buffer(IntStream.range(0, MESSAGES)
                .mapToObj(i -> stage.equals("rows")
                        ? new Frame('D', "\0\12" + (Frame.int32(6) + "123456").repeat(10))
                        : Frame.notice("processing row " + (1000 + i) + " of the nightly batch"))
                .map(Frame::wire)
                .collect(joining()));
    }

    /** Scans the read. */
    @Benchmark
    @OperationsPerInvocation(MESSAGES)
    public int message() {
        int suppressed = 0;
        for (int i = 0; i < (query == null ? 1 : MESSAGES); i++) {
            if (query != null) {
                session.fromClient(query.readerIndex(0).retain(), 0);
            }
            for (read.readerIndex(0); read.isReadable(); ) {
                suppressed += session.takeTurn(read, System.nanoTime());
            }
        }
        return suppressed;
    }

    @Override
    public void toClient(ByteBuf bytes) {
        bytes.release();
    }

    @Override
    public void toUpstream(ByteBuf bytes) {
        bytes.release();
    }

    private static ByteBuf buffer(String bytes) {
        return ByteBufAllocator.DEFAULT.directBuffer().writeBytes(bytes.getBytes(ISO_8859_1));
    }
}
