package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.internal.socket.Socket;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ClosedChannelException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to connect to one address, with TLS if that is wanted. It completes its promise with a leg that is ready
 * for a packet. If the promise fails first, whoever fails it, the socket is closed.
 */
final class Dial {
    private final IoLoop loop;
    private final Address name;
    private final @Nullable UpstreamTls tls;
    private final Promise<Leg> ready;
    private Runnable close = () -> {};

    /** {@code name} is what the certificate must name. */
    Dial(IoLoop loop, Address name, @Nullable UpstreamTls tls, Promise<Leg> ready) {
        this.loop = loop;
        this.name = name;
        this.tls = tls;
        this.ready = ready;
    }

    void to(SocketAddress address) {
        ready.addListener(done -> {
            if (!done.isSuccess()) {
                close.run();
            }
        });
        try {
            Socket socket = loop.network().connect(address);
            close = socket::close;
            socket.watch(loop.executor(), events -> connect(socket));
            socket.want(false, true);
        } catch (IOException e) {
            ready.tryFailure(e);
        }
    }

    private void connect(Socket socket) {
        try {
            if (!socket.finishConnect()) {
                return;
            }
        } catch (IOException e) {
            ready.tryFailure(e);
            return;
        }
        Leg leg = new Leg(loop, socket);
        close = leg::close;
        if (tls != null && name instanceof Address.Tcp tcp) {
            leg.send(StartupPacket.Encryption.TLS.encode());
            new TlsHandshake(leg, tls, tcp).begin();
        } else {
            ready.trySuccess(leg);
        }
    }

    /** Reads the answer to the SSLRequest, and then shakes hands. */
    private final class TlsHandshake extends PacketReader {
        private final UpstreamTls wanted;
        private final Address.Tcp host;

        TlsHandshake(Leg leg, UpstreamTls wanted, Address.Tcp host) {
            super(leg, loop.budget());
            this.wanted = wanted;
            this.host = host;
        }

        @Override
        void read(ByteBuf in) throws IOException {
            if (leg.tls() != null) {
                if (leg.tls().established()) {
                    finish(() -> ready.trySuccess(leg));
                }
            } else if (in.isReadable() && in.getByte(in.readerIndex()) == 'E') {
                UpstreamGreeting.failOnUnframedError(in);
            } else if (in.isReadable()) {
                answered(in.readByte(), in);
            }
        }

        @Override
        void ended() {
            failed(new ClosedChannelException());
        }

        @Override
        void failed(Exception cause) {
            ready.tryFailure(leg.tls() != null ? new SSLException("TLS failed: " + Causes.describe(cause)) : cause);
        }

        private void answered(byte answer, ByteBuf rest) throws IOException {
            if (answer != 'S' && answer != 'N') {
                throw new IOException(UpstreamGreeting.NOT_POSTGRESQL);
            } else if (rest.isReadable()) {
                throw new IOException("it sent clear text behind its answer to the SSLRequest");
            } else if (answer == 'S') {
                leg.startTls(
                        wanted.context().newEngine(UnpooledByteBufAllocator.DEFAULT, host.host(), host.port()), rest);
            } else if (wanted.optional()) {
                finish(() -> ready.trySuccess(leg));
            } else {
                throw new IOException("it has no TLS, which upstream.tls.mode, the URL or PGSSLMODE requires");
            }
        }
    }
}
