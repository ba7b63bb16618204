package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A large statement gets its place and its columns, however many came before it. */
class FullTrafficTableTest {
    private static final String READY = frame('Z', "I");

    private final Budget budget = new Budget(1 << 24);
    private final Workspace loop = new Workspace(budget, budget.allocator(), () -> 0);

    @Test
    void aLateStatementTakesTheMemoryForItsColumnsFromSmallerOnes() {
        loop.countTraffic(new TrafficTable(1 << 20, 300, any -> true), new LabelSets(1));
        Session session = session();
        for (int i = 0; i < 250; i++) {
            ask(session, "select * from early" + i, description(20) + row(20, 4000) + READY);
        }
        for (int call = 0; call < 100; call++) {
            ask(session, "select * from late", description(20) + row(20, 1000) + READY);
        }

        StatementRow late = loop.traffic().statements().rows().get(0);
        assertThat(late.statement()).endsWith("late");
        assertThat(late.columns()).isNotEmpty().allMatch(column -> column.bytes() == 100 * 1000);
    }

    @Test
    void aLongRowKeepsItsStatementInTheTableWhileItPasses() {
        loop.countTraffic(new TrafficTable(1 << 20, 3, any -> true), new LabelSets(1));
        Session slow = session();
        Session busy = session();
        String answer = description(1) + row(1, 1_000_000) + READY;
        ask(slow, "select * from blobs", answer.substring(0, 1000));
        for (int i = 0; i < 100; i++) {
            ask(busy, "select * from other" + i, description(1) + row(1, 10) + READY);
        }
        answer(slow, answer.substring(1000));

        assertThat(loop.traffic().statements().rows().get(0))
                .extracting(StatementRow::calls, StatementRow::bytes, StatementRow::errorBytes, StatementRow::columns)
                .containsExactly(
                        1L, (long) answer.length(), 0L, List.of(new StatementRow.Column("c0", 1_000_000, false)));
    }

    private Session session() {
        Session session = new Session(
                new LoopContext(
                        loop,
                        "route",
                        view -> (notice, now) -> Verdict.PASS,
                        new Books().ledger(),
                        new LabelSets(1),
                        4096),
                (StartupMessage) StartupPacket.read(bytes("\0\0\0\022\0\3\0\0user\0app\0\0")),
                InetAddress.getLoopbackAddress(),
                true,
                new Session.Link() {
                    @Override
                    public void toClient(ByteBuf bytes) {
                        bytes.release();
                    }

                    @Override
                    public void toUpstream(ByteBuf bytes) {
                        bytes.release();
                    }
                });
        answer(session, frame('R', int32(0)) + READY);
        return session;
    }

    private static void ask(Session session, String sql, String answer) {
        session.fromClient(bytes(frame('Q', sql + "\0")), 0);
        answer(session, answer);
    }

    private static void answer(Session session, String answer) {
        ByteBuf read = bytes(answer);
        while (read.isReadable()) {
            session.takeTurn(read, 0);
        }
        read.release();
    }

    private static String description(int columns) {
        return frame(
                'T',
                IntStream.range(0, columns)
                        .mapToObj(i -> "c" + i + "\0".repeat(19))
                        .collect(joining("", "\0" + (char) columns, "")));
    }

    private static String row(int columns, int bytesEach) {
        return frame('D', "\0" + (char) columns + (int32(bytesEach) + "x".repeat(bytesEach)).repeat(columns));
    }

    private static String frame(char type, String body) {
        return type + int32(body.length() + Integer.BYTES) + body;
    }

    private static String int32(int value) {
        return new String(ByteBuffer.allocate(Integer.BYTES).putInt(value).array(), ISO_8859_1);
    }

    private static ByteBuf bytes(String text) {
        return Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1));
    }
}
