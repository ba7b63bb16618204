package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.util.List;

/** A session without sockets. Closing it fails the test if a buffer leaked or the books do not balance. */
final class Harness implements Session.Link, AutoCloseable {
    static final int INSPECT = 256;

    final Books books = new Books();
    final Session session;
    long now;

    final Budget budget = new Budget(1 << 24);
    private final ByteBufAllocator allocator = budget.allocator();
    private final ByteArrayOutputStream client = new ByteArrayOutputStream();
    private final ByteArrayOutputStream upstream = new ByteArrayOutputStream();

    Harness(SessionPolicy policy, boolean passwordless) {
        byte[] packet = "\0\0\0\022\0\3\0\0user\0app\0\0".getBytes(ISO_8859_1);
        session = new Session(
                // By this clock each turn is over at its first notice.
                new LoopContext(
                        new Workspace(budget, allocator, () -> Long.MAX_VALUE),
                        SessionIdentity.DEFAULT_ROUTE,
                        view -> policy,
                        books.ledger(),
                        new LabelSets(10),
                        INSPECT),
                (StartupMessage) StartupPacket.read(Unpooled.wrappedBuffer(packet)),
                InetAddress.getLoopbackAddress(),
                passwordless,
                this);
    }

    /** A session whose first query is running. */
    static Harness busy(SessionPolicy policy) {
        Harness harness = new Harness(policy, true);
        harness.server(Frames.AUTHENTICATED, Frames.READY);
        harness.client(Frames.QUERY);
        return harness;
    }

    /** Sends from the server, and returns what the client gets. */
    byte[] server(byte[]... frames) {
        ByteBuf read = allocator.buffer().writeBytes(Frames.concat(List.of(frames)));
        try {
            while (read.isReadable()) {
                session.takeTurn(read, now);
            }
        } finally {
            read.release();
        }
        return take(client);
    }

    /** Sends from the client, and returns what the server has got. */
    byte[] client(byte[]... frames) {
        session.fromClient(allocator.buffer().writeBytes(Frames.concat(List.of(frames))), now);
        return take(upstream);
    }

    @Override
    public void toClient(ByteBuf bytes) {
        client.writeBytes(ByteBufUtil.getBytes(bytes));
        bytes.release();
    }

    @Override
    public void toUpstream(ByteBuf bytes) {
        upstream.writeBytes(ByteBufUtil.getBytes(bytes));
        bytes.release();
    }

    @Override
    public void close() {
        session.close(null);
        assertThat(budget.used()).as("leaked bytes").isZero();
        assertThat(books.total(Measure.RECEIVED).bytes()
                        + books.total(Measure.INJECTED).bytes())
                .isEqualTo(books.total(Measure.FORWARDED).bytes()
                        + books.total(Measure.SUPPRESSED).bytes());
    }

    private static byte[] take(ByteArrayOutputStream out) {
        byte[] bytes = out.toByteArray();
        out.reset();
        return bytes;
    }
}
