package dev.pghush.core.internal.socket;

import static java.nio.ByteOrder.nativeOrder;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.transport.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class EpollSocketTest {
    // From Linux's socket.h and tcp.h.
    private static final int SOL_SOCKET = 1;
    private static final int SO_BUF_LOCK = 72;
    private static final int TCP_INFO = 11;
    private static final int WINDOW_SCALES = 6;

    @Test
    void overLoopbackTheReceiveBufferStaysSmallUntilItMayGrowBeyond64KiB() throws IOException {
        assertThat(Transport.EPOLL.available()).isTrue();
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            EpollSocket socket = (EpollSocket) Network.epoll().connect(server.getLocalSocketAddress());
            server.accept().close();
            assertThat(socket.socket.getReceiveBufferSize()).isEqualTo(32 * 1024);
            assertThat(socket.socket.getIntOpt(SOL_SOCKET, SO_BUF_LOCK)).isNotZero();

            socket.growBuffer();

            assertThat(socket.socket.getReceiveBufferSize()).isEqualTo(128 * 1024);
            assertThat(socket.socket.getIntOpt(EpollNetwork.IPPROTO_TCP, EpollSocket.TCP_WINDOW_CLAMP))
                    .isGreaterThan(64 * 1024);
            assertThat(socket.socket.getIntOpt(SOL_SOCKET, SO_BUF_LOCK)).isZero();
            ByteBuffer info = ByteBuffer.allocate(8).order(nativeOrder());
            socket.socket.getRawOpt(EpollNetwork.IPPROTO_TCP, TCP_INFO, info);
            assertThat(info.get(WINDOW_SCALES) & 0x0f).isPositive();
            assertThat(info.get(WINDOW_SCALES) & 0xf0).isPositive();
            socket.close();
        }
    }
}
