package dev.pghush.core.internal.socket;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.transport.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With the files of a cgroup of 128 MiB in a folder. The check "memory" of {@code ./pghush vm} has a real one. */
class SocketMemoryTest {
    private static final int PIECE = 4096;

    private final Path cgroup;
    private final SocketMemory memory;
    private long now;

    SocketMemoryTest(@TempDir Path cgroup) {
        this.cgroup = cgroup;
        memory = new SocketMemory(cgroup, 128 << 20);
        now = System.nanoTime();
    }

    @ParameterizedTest
    @CsvSource({"60, 15, false", "60, 20, true", "110, 3, false", "110, 5, true"})
    void itIsScarceWhenSocketsHelpToFillTheCgroup(long anon, long sockets, boolean scarce) throws IOException {
        charge(anon, sockets, 1);
        assertThat(memory.scarce()).isEqualTo(scarce);
    }

    @Test
    void aShortageOutlastsItsCause() throws IOException {
        charge(90, 20, 1);
        charge(90, 0, 9);
        assertThat(memory.scarce()).isTrue();
        charge(90, 0, 2);
        assertThat(memory.scarce()).isFalse();
    }

    @Test
    void aStalledSocketHoldsOneWriteUntilTheShortageIsOver() throws IOException {
        EventLoopGroup group = Transport.EPOLL.group(1, "test");
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Listener listener =
                new EpollNetwork(Duration.ofMinutes(2), memory).listen(new InetSocketAddress(loopback, 0), false);
        try (java.net.Socket peer = new java.net.Socket()) {
            peer.setReceiveBufferSize(PIECE);
            peer.connect(new InetSocketAddress(loopback, listener.port()));
            Socket socket = listener.accept();
            while (socket == null) {
                socket = listener.accept();
            }
            socket.watch(group.next(), events -> {});

            charge(90, 20, 1);
            int narrow = fill(socket);
            assertThat(narrow).isBetween(PIECE, 4 * PIECE);
            charge(90, 0, 11);
            int usual = fill(socket);
            assertThat(usual).isGreaterThan(8 * PIECE);

            socket.close();
            assertThat(peer.getInputStream().readAllBytes()).hasSize(narrow + usual);
        } finally {
            listener.close();
            group.shutdownGracefully(0, 1, SECONDS).syncUninterruptibly();
        }
    }

    /** Writes until the socket takes no more, and returns how much it took. */
    private static int fill(Socket socket) throws IOException {
        ByteBuf piece = Unpooled.directBuffer(PIECE).writeZero(PIECE);
        int taken = 0;
        do {
            socket.write(piece.readerIndex(0));
            taken += piece.readerIndex();
        } while (!piece.isReadable());
        piece.release();
        return taken;
    }

    private void charge(long anonMebibytes, long socketMebibytes, int secondsLater) throws IOException {
        Files.writeString(
                cgroup.resolve("memory.stat"),
                "anon %d\nfile 30000000\nsock %d\nanon_thp 0\nslab_reclaimable 0\nslab 2097152\n"
                        .formatted(anonMebibytes << 20, socketMebibytes << 20));
        now += SECONDS.toNanos(secondsLater);
        memory.look(now);
    }
}
