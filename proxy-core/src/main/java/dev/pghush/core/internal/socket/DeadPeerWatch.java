package dev.pghush.core.internal.socket;

import static dev.pghush.core.internal.socket.EpollNetwork.IPPROTO_TCP;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.ChannelException;
import io.netty.channel.EventLoop;
import io.netty.channel.epoll.LinuxSocket;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.NotYetConnectedException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Finds a peer that died while bytes were on their way to it. Keepalive sleeps then, and Linux would retransmit for a
 * quarter of an hour. TCP_USER_TIMEOUT is no cure, since it also cuts a live reader that has paused. Such a reader still
 * acknowledges the probes of its closed window, so this looks at the time of the last acknowledgement instead.
 */
final class DeadPeerWatch {
    private static final int CHECKS_IN_SILENCE = 22;

    // From Linux's tcp.h: two options, and the places of some fields in struct tcp_info.
    private static final int TCP_INFO = 11;
    private static final int TCP_RTO_MAX_MS = 44;
    private static final int RETRANSMITS = 2;
    private static final int PROBES = 3;
    private static final int UNACKED = 24;
    private static final int LAST_ACK_RECV = 56;
    private static final int NOTSENT_BYTES = 144;

    /** Linux spaces its probes out until they are this far apart, which is too far to tell a death in time. */
    private static final int USUAL_PROBE_MILLIS = 120_000;

    private static final int QUICK_PROBE_MILLIS = 10_000;

    private final LinuxSocket socket;
    private final Duration silence;
    private @Nullable Future<?> checks;
    private boolean probesQuickened;

    DeadPeerWatch(LinuxSocket socket, Duration silence) {
        this.socket = socket;
        this.silence = silence;
    }

    boolean running() {
        return checks != null;
    }

    /** Checks now and then, until the peer has acknowledged everything. */
    void start(EventLoop loop) {
        long period = silence.toMillis() / CHECKS_IN_SILENCE;
        checks = loop.scheduleWithFixedDelay(this::check, period, period, MILLISECONDS);
    }

    void stop() {
        if (checks != null) {
            checks.cancel(false);
            checks = null;
        }
        if (probesQuickened) {
            // After a close, Linux gives up on a paused reader as soon as the probes are at their widest.
            probesQuickened = false;
            spaceProbes(USUAL_PROBE_MILLIS);
        }
    }

    /** How many written bytes the system has not yet put on the network. */
    int unsentBytes() {
        try {
            return tcpInfo().getInt(NOTSENT_BYTES);
        } catch (IOException alreadyBroken) {
            return 0;
        }
    }

    private ByteBuffer tcpInfo() throws IOException {
        ByteBuffer info = ByteBuffer.allocate(NOTSENT_BYTES + Integer.BYTES).order(ByteOrder.nativeOrder());
        socket.getRawOpt(IPPROTO_TCP, TCP_INFO, info);
        return info;
    }

    private void check() {
        try {
            ByteBuffer info = tcpInfo();
            boolean unanswered = info.get(RETRANSMITS) > 1 || info.get(PROBES) > 1;
            if (info.getInt(UNACKED) == 0 && info.getInt(NOTSENT_BYTES) == 0) {
                stop();
            } else if (unanswered && info.getInt(LAST_ACK_RECV) >= silence.toMillis()) {
                stop();
                // From here on the socket behaves like one that was reset.
                socket.setSoLinger(0);
                socket.shutdown(true, true);
            } else if (!probesQuickened) {
                probesQuickened = true;
                spaceProbes(QUICK_PROBE_MILLIS);
            }
        } catch (IOException | NotYetConnectedException alreadyBroken) {
            stop();
        }
    }

    private void spaceProbes(int millis) {
        try {
            socket.setIntOpt(IPPROTO_TCP, TCP_RTO_MAX_MS, millis);
        } catch (IOException | ChannelException beforeLinux615) {
            // A paused reader that dies is then found after four minutes at most.
        }
    }
}
