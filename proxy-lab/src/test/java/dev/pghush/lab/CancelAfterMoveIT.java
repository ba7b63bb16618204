package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Cancel requests on a route that has moved away from a server that hangs. */
@Tag("any-server")
class CancelAfterMoveIT extends Rig {
    private final List<String> sentToHungServer = new CopyOnWriteArrayList<>();
    private FakeServer hung;

    @BeforeEach
    void startServerThatNeverCloses() throws Exception {
        hung = own(new FakeServer(client -> {
            sentToHungServer.add(client.packet());
            client.bytes(1);
        }));
    }

    @Test
    void aSessionOfThisProcessIsCancelledAtItsOwnServerAlone() throws Exception {
        int port = movedProxy("1h");
        cancel(login(port), port);
        assertThat(sentToHungServer).isEmpty();
    }

    @Test
    void aSessionOfAnotherReplicaWaitsForTheFormerServerOnlyAsLongAsForAConnect() throws Exception {
        cancel(login(proxy("").port()), movedProxy("300ms"));
        await().until(() -> sentToHungServer.size() == 1);
    }

    private int movedProxy(String connectTimeout) throws Exception {
        Hush proxy = proxy(hung.port(), "");
        proxy.reconfigure("limits.handshake-timeout = 10s, upstream { address = %d, connect-timeout = %s }"
                .formatted(POSTGRES.port(), connectTimeout));
        return proxy.port();
    }

    private void cancel(Wire session, int through) throws Exception {
        session.send(Frame.query(SLEEP));
        awaitSleepers(1);
        // One that was kept until the handshake timeout would get an error.
        assertThat(connect(through).send(session.cancelRequest()).bytes(1)).isEmpty();
        assertThat(error(session.answer())).startsWith("57014");
    }
}
