package dev.pghush.core.internal.transport;

import static dev.pghush.core.internal.session.Frames.AUTHENTICATED;
import static dev.pghush.core.internal.session.Frames.READY;
import static dev.pghush.core.internal.session.Frames.frame;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.internal.socket.Listener;
import dev.pghush.core.internal.socket.Network;
import dev.pghush.core.internal.socket.Socket;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.transport.Address;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.util.concurrent.MockTicker;
import io.netty.util.concurrent.Ticker;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A route on one loop, with fake sockets and a clock that the test moves. Closing it fails the test if a socket, a byte
 * of the budget or a session's place is left over.
 */
final class FakeLoop implements Network, AutoCloseable {
    static final byte[] STARTUP = "\0\0\0\022\0\3\0\0user\0app\0\0".getBytes(ISO_8859_1);
    static final String KEY = "pid!key!";

    /** The two sockets of a session. */
    record Session(FakeSocket client, FakeSocket server) {}

    final MockTicker clock = Ticker.newMockTicker();
    final Budget budget = new Budget(1 << 20);
    final Admission admission = new Admission(10_000, 100_000, new Weight(4 << 20, 4 << 20));

    /** The sockets that the proxy has opened towards the server, oldest first. */
    final List<FakeSocket> dialled = new ArrayList<>();

    SessionPolicy policy = (notice, now) -> Verdict.PASS;
    boolean servesOtherUsers = true;
    boolean serverDown;
    boolean serverSilent;

    private final EmbeddedChannel thread =
            EmbeddedChannel.builder().ticker(clock).build();
    private final IoLoop loop = new IoLoop(thread.eventLoop(), this, budget);
    private final List<FakeSocket> sockets = new ArrayList<>();
    private final RouteContext route;

    FakeLoop() {
        Address address = new Address.Tcp("127.0.0.1", 5432);
        Route.Settings settings = new Route.Settings(
                "test",
                address,
                () -> null,
                client -> false,
                client -> true,
                address,
                () -> null,
                Duration.ofSeconds(5),
                Duration.ofSeconds(60),
                view -> (notice, now) -> policy.judge(notice, now),
                new Books(),
                nanos -> {},
                new Route.Access(null, false, client -> servesOtherUsers));
        route = new Route(settings, admission, List::of)
                .join(
                        loop,
                        new Workspace(loop.budget(), loop.budget().allocator(), loop::now),
                        new LabelSets(10),
                        64 * 1024);
    }

    /** A client that has sent these bytes. */
    FakeSocket accept(byte[]... first) {
        FakeSocket client = new FakeSocket();
        sockets.add(client);
        client.peerSends(first);
        ClientConnection.begin(route, client);
        run();
        return client;
    }

    /** A session that has logged in, and whose client has then sent these frames. Nothing is left to receive. */
    Session session(byte[]... frames) {
        FakeSocket client = accept(STARTUP);
        FakeSocket server = latest();
        server.peerSends(AUTHENTICATED, frame('K', KEY), READY);
        client.peerSends(frames);
        run();
        client.received();
        server.received();
        return new Session(client, server);
    }

    /** A leg on this loop that belongs to no session. */
    Leg leg(FakeSocket socket) {
        return new Leg(loop, socket);
    }

    FakeSocket latest() {
        return dialled.get(dialled.size() - 1);
    }

    void drain() {
        admission.refuse();
        admission.drain();
        forEachConnection(ClientConnection::drain);
    }

    void cut() {
        forEachConnection(ClientConnection::cut);
    }

    /** Gives each socket that is ready one turn, and returns whether any was. */
    boolean round() {
        boolean busy = false;
        for (FakeSocket socket : List.copyOf(sockets)) {
            busy |= socket.poll();
        }
        return busy;
    }

    /** Runs until nothing more happens without the clock. A loop that spins fails the test. */
    void run() {
        int rounds = 0;
        do {
            thread.runPendingTasks();
            assertThat(++rounds).as("rounds of events").isLessThan(10_000);
        } while (round());
    }

    /** Lets time pass. */
    void pass(Duration time) {
        run();
        for (long left = time.toMillis(); left > 0; left -= 50) {
            clock.advance(Math.min(50, left), MILLISECONDS);
            run();
        }
    }

    @Override
    public Listener listen(SocketAddress address, boolean shared) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Socket connect(SocketAddress address) throws IOException {
        if (serverDown) {
            throw new IOException("Connection refused");
        }
        FakeSocket socket = new FakeSocket();
        socket.connects = !serverSilent;
        dialled.add(socket);
        sockets.add(socket);
        return socket;
    }

    @Override
    public void close() {
        forEachConnection(ClientConnection::abandon);
        loop.release();
        assertThat(sockets).allMatch(socket -> socket.closed, "closed");
        assertThat(budget.used()).as("bytes of the budget").isZero();
        assertThat(admission.sessions()).as("sessions").isZero();
    }

    private void forEachConnection(Consumer<ClientConnection> action) {
        List.copyOf(route.connections()).forEach(action);
        run();
    }
}
