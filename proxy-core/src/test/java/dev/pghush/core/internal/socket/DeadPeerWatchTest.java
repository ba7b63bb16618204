package dev.pghush.core.internal.socket;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.transport.Transport;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.epoll.LinuxSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Against Linux's own TCP, with one second in place of two minutes. */
class DeadPeerWatchTest {
    // From Linux's netinet/in.h.
    private static final int IPPROTO_IP = 0;
    private static final int IP_MINTTL = 21;

    private final EventLoopGroup group = Transport.EPOLL.group(1, "test");
    private final IoLoop loop = new IoLoop(
            group.next(), new EpollNetwork(Duration.ofSeconds(1), SocketMemory.ofThisProcess()), new Budget(1 << 30));
    private final LinuxSocket peer = LinuxSocket.newSocketStream();
    private final CompletableFuture<Void> found = new CompletableFuture<>();
    private Leg leg;

    @AfterEach
    void close() throws IOException {
        loop.executor().submit(leg::close).syncUninterruptibly();
        peer.close();
        group.shutdownGracefully(0, 1, SECONDS).syncUninterruptibly();
        loop.release();
    }

    @Test
    void aPeerThatDiesWithBytesUnacknowledgedIsFound() throws Exception {
        connect();
        fallSilent();
        send(100);
        found.get(30, SECONDS);
    }

    @Test
    void aPausedReaderIsLeftAloneUntilItDies() throws Exception {
        peer.setReceiveBufferSize(4096);
        connect();
        send(500_000);
        assertThatThrownBy(() -> found.get(2, SECONDS)).isInstanceOf(TimeoutException.class);
        fallSilent();
        found.get(60, SECONDS);
    }

    private void connect() throws IOException {
        Listener listener = loop.network().listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), false);
        peer.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), listener.port()));
        Socket accepted = listener.accept();
        while (accepted == null) {
            accepted = listener.accept();
        }
        listener.close();
        Socket socket = accepted;
        leg = loop.executor()
                .submit(() -> new Leg(loop, socket))
                .syncUninterruptibly()
                .getNow();
    }

    private void send(int bytes) {
        loop.executor().execute(() -> {
            leg.handTo(() -> {
                if (leg.broken()) {
                    found.complete(null);
                }
                leg.settle();
            });
            leg.send(Unpooled.wrappedBuffer(new byte[bytes]));
            leg.settle();
        });
    }

    /** Makes the peer drop every packet, by asking for a higher time to live than any has. That needs no privilege. */
    private void fallSilent() throws IOException {
        peer.setIntOpt(IPPROTO_IP, IP_MINTTL, 255);
    }
}
