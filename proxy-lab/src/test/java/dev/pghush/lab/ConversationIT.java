package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.session.LoopContext;
import dev.pghush.core.internal.session.Session;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.internal.sql.WithoutLiterals;
import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Random conversations with a real server. The server's own words say whose each message is, and what its mode is. */
class ConversationIT extends Rig {
    private static final int CONVERSATIONS = Integer.getInteger("conversations", 150);
    private static final Pattern MARK = Pattern.compile("mark\\d+");
    private static final String END = "select 'the end'";

    /** It drops every notice, unless the session has switched that off. */
    private static final class DropAll implements NoticePolicy, WithoutLiterals {
        @Override
        public SessionPolicy open(SessionView session) {
            return (notice, now) -> new Verdict(new Suppression("all", false, 0, 0), null, List.of());
        }

        @Override
        public boolean sessionOverride() {
            return true;
        }
    }

    private int placed;
    private int unknown;
    private int observed;

    @BeforeAll
    static void createSchema() throws SQLException {
        POSTGRES.sql(RandomConversation.SCHEMA);
    }

    @Test
    void eachMessageIsPutDownToItsOwnStatement() throws IOException {
        for (long seed = 0; seed < CONVERSATIONS; seed++) {
            converse(seed, new Budget(1 << 24), true);
        }
        assertThat(placed).isGreaterThan(20 * CONVERSATIONS);
        assertThat(observed).isGreaterThan(CONVERSATIONS / 2);
    }

    @Test
    void withoutMemoryAStatementIsUnknownAndNeverWrong() throws IOException {
        for (long seed = 0; seed < CONVERSATIONS; seed++) {
            converse(seed, new Budget(seed % 3 * 2000), false);
        }
        assertThat(placed).isGreaterThan(CONVERSATIONS);
        assertThat(unknown).isGreaterThan(CONVERSATIONS);
    }

    /** The server gets all at once. The session gets the requests in rounds, in pieces, each before its answers. */
    private void converse(long seed, Budget budget, boolean followsAll) throws IOException {
        Random random = new Random(seed);
        RandomConversation client = new RandomConversation(seed);
        String startup = Wire.startup(0, "options", "-c search_path=talk");
        int[] delivered = {0};
        Workspace loop = new Workspace(budget, budget.allocator(), () -> 0);
        // A small table lets statements go all the time.
        loop.countTraffic(new TrafficTable(1 << 22, followsAll ? 1000 : 3, name -> true), new LabelSets(1));
        Map<String, Long> valuesByMark = new HashMap<>();
        long[] received = {0};
        boolean serverLost = false;
        Session session = new Session(
                new LoopContext(loop, "route", new DropAll(), new Books().ledger(), new LabelSets(1), 4096),
                (StartupMessage) StartupPacket.read(bytes(startup)),
                InetAddress.getLoopbackAddress(),
                true,
                new Session.Link() {
                    @Override
                    public void toClient(ByteBuf bytes) {
                        delivered[0] += bytes.readableBytes();
                        bytes.release();
                    }

                    @Override
                    public void toUpstream(ByteBuf bytes) {
                        bytes.release();
                    }
                });
        try (Wire server = Wire.connect(POSTGRES.port()).send(startup)) {
            server.answer().forEach(frame -> received[0] += feed(session, frame, random));
            for (int round = 0; round < 8; round++) {
                List<Frame> requests = new ArrayList<>(client.steps(1 + random.nextInt(random.nextBoolean() ? 4 : 25)));
                requests.addAll(List.of(
                        new Frame('S', ""), Frame.query("rollback to s"), Frame.query("commit"), Frame.query(END)));
                String wire = requests.stream().map(Frame::wire).collect(joining());
                server.send(wire);
                for (int at = 0, size; at < wire.length(); at += size) {
                    size = Math.min(wire.length() - at, 1 + random.nextInt(80));
                    session.fromClient(bytes(wire.substring(at, at + size)), 0);
                }
                Frame answer = Frame.READY;
                boolean ended = false;
                do {
                    try {
                        answer = server.read();
                    } catch (EOFException closed) {
                        throw new AssertionError(
                                "[seed %d, the server left after %s: %s".formatted(seed, answer, requests), closed);
                    }
                    ended |= answer.body().endsWith("the end");
                    String where = "seed %d, round %d, %s in answer to %s".formatted(seed, round, answer, requests);
                    assertThat(session.awaitsAnswer() || !followsAll)
                            .as("%s", where)
                            .isTrue();
                    checkOwner(session.statement(), answer, followsAll, where);
                    delivered[0] = 0;
                    received[0] += feed(session, answer, random);
                    if (answer.type() == 'D' && answer.body().startsWith("mark", 6)) {
                        valuesByMark.merge(
                                answer.body().substring(6), answer.body().length() - 6L, Long::sum);
                    }
                    // PostgreSQL 18 can lose its own transaction's state when a Query comes behind Executes with no
                    // Sync.
                    serverLost |= answer.type() == 'E' && answer.field('M').contains("unexpected state");
                    if (followsAll
                            && !serverLost
                            && answer.type() == 'N'
                            && answer.body().contains(" mode=")) {
                        assertThat(delivered[0] > 0)
                                .as("%s", where)
                                .isEqualTo(answer.body().contains("mode=observe"));
                        observed += delivered[0] > 0 ? 1 : 0;
                    }
                } while (!(ended && answer.type() == 'Z'));
                assertThat(session.atRest())
                        .as("seed %d, after round %d: %s", seed, round, requests)
                        .isTrue();
            }
        }
        TrafficReport report = loop.traffic();
        TrafficReport.Totals totals = report.totals();
        assertThat(totals.bytes())
                .isEqualTo(received[0])
                .isEqualTo(totals.statementBytes()
                        + totals.startupBytes()
                        + totals.betweenStatementsBytes()
                        + totals.unlistedBytes());
        if (followsAll) {
            assertThat(report.statements().rows().stream()
                            .flatMap(row -> row.columns().stream())
                            .filter(column -> column.name().matches("mark\\d+|column 1"))
                            .mapToLong(StatementRow.Column::bytes)
                            .sum())
                    .as("seed %d", seed)
                    .isGreaterThanOrEqualTo(
                            valuesByMark.values().stream().mapToLong(sum -> sum).sum());
            valuesByMark.forEach((mark, sum) -> assertThat(report.statements().rows().stream()
                            .filter(row -> row.statement().matches(".*" + mark + "(?!\\d).*"))
                            .mapToLong(row -> row.parts().values())
                            .sum())
                    .as("seed %d, %s", seed, mark)
                    .isGreaterThanOrEqualTo(sum));
        }
        session.close(null);
        assertThat(budget.used()).as("seed %d", seed).isZero();
    }

    private void checkOwner(String statement, Frame answer, boolean followsAll, String where) {
        Matcher mark = MARK.matcher(answer.type() == 'N' || answer.type() == 'E' ? answer.field('M') : answer.body());
        if (!mark.find()) {
            return;
        }
        // An EXECUTE or a FETCH of a name that was not kept stands for itself.
        if (!followsAll && (statement == null || statement.matches("(execute|fetch) .*"))) {
            unknown++;
            return;
        }
        assertThat(statement).as("%s", where).containsPattern(mark.group() + "(?!\\d)");
        placed++;
    }

    /** Gives a message to the session in two pieces, and returns its size. */
    private static int feed(Session session, Frame message, Random random) {
        String wire = message.wire();
        int cut = random.nextInt(wire.length());
        session.takeTurn(bytes(wire.substring(0, cut)), 0);
        session.takeTurn(bytes(wire.substring(cut)), 0);
        return wire.length();
    }

    private static ByteBuf bytes(String wire) {
        return Unpooled.wrappedBuffer(wire.getBytes(ISO_8859_1));
    }
}
