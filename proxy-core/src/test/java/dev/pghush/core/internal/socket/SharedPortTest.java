package dev.pghush.core.internal.socket;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.epoll.Epoll;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Against Linux's own choice among the listeners of a port. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SharedPortTest {
    private static final int CONNECTS = 40;

    private final Network network = Network.epoll();
    private final List<Listener> listeners = new ArrayList<>();
    private InetAddress host = InetAddress.getLoopbackAddress();
    private int port;

    @BeforeAll
    static void loadNativeCode() {
        Epoll.ensureAvailability();
    }

    @AfterEach
    void close() {
        listeners.forEach(Listener::close);
    }

    @ParameterizedTest
    @CsvSource({"127.0.0.1, 2", "127.0.0.1, 3", "0.0.0.0, 2"})
    void whicheverListenerLeavesGetsNoMoreConnections(String address, int together) throws IOException {
        host = InetAddress.getByName(address);
        Random random = new Random(1);
        for (int round = 0; round < 20; round++) {
            while (listeners.size() < together) {
                join();
            }
            Listener leaving = listeners.get(random.nextInt(together));
            leave(leaving);
            assertThat(takers(CONNECTS)).doesNotContain(leaving);
            leaving.close();
            listeners.remove(leaving);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void afterAHandoverTheNextListenerSharesTheConnectionsAgain(int leaver) throws IOException {
        join();
        join();
        leave(listeners.get(leaver));
        listeners.remove(leaver).close();
        join();
        assertThat(takers(CONNECTS)).containsAll(listeners);
    }

    private void join() throws IOException {
        Listener listener = network.listen(new InetSocketAddress(host, port), true);
        listeners.add(listener);
        port = listener.port();
    }

    private void leave(Listener listener) throws IOException {
        listener.turnAway();
        // This is the connection by which it finds its number.
        nextTaker();
    }

    private List<Listener> takers(int connects) throws IOException {
        List<Listener> takers = new ArrayList<>();
        for (int i = 0; i < connects; i++) {
            new java.net.Socket(InetAddress.getLoopbackAddress(), port).close();
            takers.add(nextTaker());
        }
        return takers;
    }

    private Listener nextTaker() throws IOException {
        for (int i = 0; !Thread.currentThread().isInterrupted(); i++) {
            Listener listener = listeners.get(i % listeners.size());
            Socket accepted = listener.accept();
            if (accepted != null) {
                accepted.close();
                return listener;
            }
        }
        throw new IOException("no listener got the connection");
    }
}
