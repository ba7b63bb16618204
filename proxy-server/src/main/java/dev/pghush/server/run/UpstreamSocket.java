package dev.pghush.server.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import dev.pghush.server.config.RouteSettings;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** A blocking connection to an upstream that has the proxy's own TLS inside. It is ready for a start-up packet. */
public final class UpstreamSocket extends Socket {
    private static final int READ_MILLIS = 30_000;

    private final SocketChannel channel;
    private final InputStream wire;
    private final byte[] chunk = new byte[16 * 1024];
    private final ByteBuf received = Unpooled.buffer();

    /** It passes bytes unchanged until it is given TLS. */
    private final EmbeddedChannel codec = new EmbeddedChannel();

    private UpstreamSocket(SocketChannel channel, InputStream wire) {
        this.channel = channel;
        this.wire = wire;
    }

    /**
     * Connects to the first of the upstream's addresses that works.
     *
     * @throws SSLException if the server was reached, and cannot give the TLS that is required
     */
    public static UpstreamSocket open(RouteSettings.Upstream upstream, @Nullable UpstreamTls tls) throws IOException {
        if (!(upstream.address() instanceof Address.Tcp server)) {
            SocketChannel channel =
                    SocketChannel.open(UnixDomainSocketAddress.of(((Address.Unix) upstream.address()).path()));
            return new UpstreamSocket(channel, Channels.newInputStream(channel));
        }
        IOException failure = null;
        for (InetAddress address : upstream.hostAddress() != null
                ? List.of(upstream.hostAddress())
                : List.of(InetAddress.getAllByName(server.host()))) {
            try {
                return open(server, address, tls, (int)
                        Math.min(Integer.MAX_VALUE, upstream.connectTimeout().toMillis()));
            } catch (IOException e) {
                failure = failure instanceof SSLException ? failure : e;
            }
        }
        throw requireNonNull(failure);
    }

    private static UpstreamSocket open(Address.Tcp server, InetAddress address, @Nullable UpstreamTls tls, int millis)
            throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(new InetSocketAddress(address, server.port()), millis);
            channel.socket().setTcpNoDelay(true);
            channel.socket().setSoTimeout(millis);
            UpstreamSocket socket = new UpstreamSocket(channel, channel.socket().getInputStream());
            if (tls != null) {
                socket.shakeHands(requireNonNullElse(tls.fallback(), tls), server);
            }
            channel.socket().setSoTimeout(READ_MILLIS);
            return socket;
        } catch (IOException e) {
            channel.close();
            if (e instanceof SSLException && tls != null && tls.optional()) {
                return open(server, address, null, millis);
            }
            throw e;
        }
    }

    /** The server's certificate, if the connection has TLS. */
    public Optional<X509Certificate> certificate() throws SSLException {
        SslHandler tls = codec.pipeline().get(SslHandler.class);
        return tls == null
                ? Optional.empty()
                : Optional.of((X509Certificate) tls.engine().getSession().getPeerCertificates()[0]);
    }

    @Override
    public InputStream getInputStream() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                while (!received.isReadable()) {
                    if (!receive()) {
                        return -1;
                    }
                }
                int count = Math.min(length, received.readableBytes());
                received.readBytes(into, offset, count).discardSomeReadBytes();
                return count;
            }
        };
    }

    @Override
    public OutputStream getOutputStream() {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                codec.writeOutbound(Unpooled.copiedBuffer(bytes, offset, length));
                send();
            }
        };
    }

    @Override
    public boolean isConnected() {
        return true;
    }

    @Override
    public synchronized void close() throws IOException {
        try (channel) {
            super.close();
            codec.finishAndReleaseAll();
        }
    }

    private void shakeHands(UpstreamTls tls, Address.Tcp server) throws IOException {
        getOutputStream().write(ByteBufUtil.getBytes(StartupPacket.Encryption.TLS.encode()));
        int answer = wire.read();
        if (answer == 'N') {
            throw new SSLException("it has no TLS");
        } else if (answer != 'S') {
            throw new IOException("it does not answer as PostgreSQL does");
        }
        SslHandler handler =
                new SslHandler(tls.context().newEngine(UnpooledByteBufAllocator.DEFAULT, server.host(), server.port()));
        handler.setHandshakeTimeoutMillis(0);
        codec.config().setAllocator(UnpooledByteBufAllocator.DEFAULT);
        codec.pipeline().addLast(handler);
        send();
        while (!handler.handshakeFuture().isSuccess()) {
            if (!receive()) {
                throw new SSLException("it closed the connection during the TLS handshake");
            }
        }
    }

    /** Reads once, and returns false at the end. */
    private boolean receive() throws IOException {
        int count = wire.read(chunk);
        if (count < 0) {
            return false;
        }
        try {
            codec.writeInbound(Unpooled.copiedBuffer(chunk, 0, count));
        } catch (DecoderException e) {
            codec.releaseOutbound();
            throw new SSLException(Causes.describe(e));
        }
        for (ByteBuf clear = codec.readInbound(); clear != null; clear = codec.readInbound()) {
            received.writeBytes(clear);
            clear.release();
        }
        send();
        return true;
    }

    private void send() throws IOException {
        for (ByteBuf bytes = codec.readOutbound(); bytes != null; bytes = codec.readOutbound()) {
            try {
                while (bytes.isReadable()) {
                    bytes.readBytes(channel, bytes.readableBytes());
                }
            } finally {
                bytes.release();
            }
        }
    }
}
