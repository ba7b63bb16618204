package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.protocol.StartupPacket;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A cancel request on its way to some addresses. It has landed when each server has closed, however long that takes: a
 * request that arrives after the client was let go would cancel its next statement. Whoever waits sets the deadline.
 */
final class Cancellation {
    private static final Logger LOG = LoggerFactory.getLogger(Cancellation.class);

    private final Upstream upstream;
    private final IoLoop loop;
    private final StartupPacket.Cancel request;
    private final Promise<Void> landed;
    private final List<Future<Leg>> dials = new ArrayList<>();
    private int unfinished;

    Cancellation(Upstream upstream, IoLoop loop, StartupPacket.Cancel request, Promise<Void> landed) {
        this.upstream = upstream;
        this.loop = loop;
        this.request = request;
        this.landed = landed;
    }

    void sendTo(List<SocketAddress> addresses) {
        Route.Settings settings = upstream.settings();
        unfinished = addresses.size();
        for (SocketAddress address : addresses) {
            Future<Leg> dial =
                    upstream.open(loop, address, settings.upstreamTls().get(), settings.handshakeTimeout());
            dials.add(dial);
            Steps.then(landed, dial, this::send, cause -> {
                LOG.debug("A cancel request did not reach {}: {}", address, Causes.describe(cause));
                finishOne();
            });
        }
    }

    private void send(Leg leg) {
        // One server has been reached, so an address that stays silent is more likely dead than slow.
        Future<?> giveUp = loop.after(
                upstream.settings().connectTimeout().toNanos(), () -> dials.forEach(dial -> dial.cancel(false)));
        landed.addListener(done -> {
            giveUp.cancel(false);
            leg.close();
        });
        leg.handTo(() -> {
            leg.skipInput();
            if (leg.inputEnded()) {
                leg.close();
                finishOne();
            } else {
                leg.settle();
            }
        });
        leg.send(request.encode());
        leg.settle();
    }

    private void finishOne() {
        if (--unfinished == 0) {
            landed.trySuccess(null);
        }
    }
}
