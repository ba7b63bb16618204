package dev.pghush.core.internal.transport;

import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.ProxyHeader;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.socket.Tls;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import dev.pghush.core.tls.ListenerTls;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.concurrent.Future;
import java.util.EnumSet;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Reads a client's packets up to the one that says what it wants: a session or a cancel. */
final class ClientHandshake extends PacketReader implements ClientConnection.Stage {
    private static final byte TLS_RECORD = 0x16;

    private final ClientConnection connection;
    private final RouteContext context;
    private final @Nullable ListenerTls tls;
    private final Set<StartupPacket.Encryption> asked = EnumSet.noneOf(StartupPacket.Encryption.class);
    private boolean proxyHeaderDue;

    /** Stops what is under way once the packets are read: a cancel request, or the close. */
    private Runnable stop = () -> {};

    ClientHandshake(ClientConnection connection, RouteContext context, @Nullable ListenerTls tls) {
        super(connection.leg(), context.loop().budget());
        this.connection = connection;
        this.context = context;
        this.tls = tls;
        proxyHeaderDue = context.settings().loadBalancers().test(connection.address());
    }

    @Override
    void read(ByteBuf in) throws SSLException {
        if (!in.isReadable()) {
            return;
        }
        if (in.readableBytes() > Budget.FLOOR && !context.loop().budget().allows(Budget.Use.HEAD, in.readableBytes())) {
            throw Admission.tooMany("the proxy has no memory for so long a start-up packet just now (limits.memory)");
        }
        byte first = in.getByte(in.readerIndex());
        if (proxyHeaderDue) {
            readProxyHeader(in, first);
        } else if (first == TLS_RECORD && asked.isEmpty() && leg.tls() == null) {
            if (tls == null) {
                throw new ProtocolException("it opened with TLS, and listen.tls has no certificate");
            }
            startTls(tls, in);
        } else if (ProxyHeader.mayStartWith(first) && leg.tls() == null) {
            throw new ProtocolException(
                    "this is no start-up packet; if it is a PROXY header, list its sender in listen.proxy-protocol-from");
        } else {
            readPacket(in);
        }
    }

    @Override
    void ended() {
        close();
    }

    @Override
    void failed(Exception cause) {
        leg.send(connection.failed(cause, "client").encode());
        close();
    }

    @Override
    public void timeOut(Refusal why) {
        stop.run();
        failed(why);
    }

    @Override
    public void abandon() {
        stop.run();
        connection.close();
    }

    private void readProxyHeader(ByteBuf in, byte first) {
        if (!ProxyHeader.mayStartWith(first)) {
            throw new ProtocolException("it is in listen.proxy-protocol-from but sent no PROXY header");
        }
        try {
            ProxyHeader header = ProxyHeader.read(in);
            proxyHeaderDue = header == null;
            // A header without an address is the load balancer's own health check.
            if (header != null && header.client() != null) {
                connection.forwardedFor(header.client());
            }
        } catch (ProtocolException malformed) {
            closeWithoutAnswer(malformed);
        }
    }

    private void readPacket(ByteBuf in) throws SSLException {
        StartupPacket packet;
        boolean possible =
                in.readableBytes() < Integer.BYTES || StartupPacket.possibleLength(in.getInt(in.readerIndex()));
        try {
            packet = StartupPacket.read(in);
        } catch (ProtocolException e) {
            if (possible) {
                throw e;
            }
            // As with PostgreSQL. node-postgres can send its Terminate first, and would crash on an answer.
            closeWithoutAnswer(e);
            return;
        }
        if (packet == null) {
            return;
        }
        Tls encryption = leg.tls();
        if (encryption != null
                && asked.isEmpty()
                && !ListenerTls.ALPN.equals(encryption.engine().getApplicationProtocol())) {
            throw new ProtocolException("direct TLS must offer the ALPN protocol \"postgresql\"");
        }
        if (packet instanceof StartupPacket.Encryption kind) {
            negotiate(in, kind);
        } else if (packet instanceof StartupPacket.Cancel request) {
            finish(() -> cancel(request));
        } else if (packet instanceof StartupPacket.OldProtocol old) {
            String message = "protocol " + old.major() + " is not supported; the client must speak protocol 3";
            leg.send(BackendMessages.unframedError(message));
            closeWithoutAnswer(new Refusal(CloseReason.PROTOCOL_ERROR, SqlState.NOT_SUPPORTED, message));
        } else if (tls != null && tls.required() && encryption == null) {
            throw new Refusal(
                    CloseReason.NOT_AUTHORIZED,
                    SqlState.NOT_AUTHORIZED,
                    "this proxy requires TLS (listen.tls.required); connect with sslmode=require or stricter");
        } else {
            finish(connection.beginSession((StartupMessage) packet)::start);
        }
    }

    private void negotiate(ByteBuf in, StartupPacket.Encryption kind) throws SSLException {
        if (!asked.add(kind) || leg.tls() != null) {
            throw new ProtocolException("it asked for encryption twice");
        }
        if (kind != StartupPacket.Encryption.TLS || tls == null) {
            leg.send(Unpooled.wrappedBuffer(new byte[] {'N'}));
            return;
        }
        if (in.isReadable()) {
            throw new ProtocolException("it sent clear text behind its SSLRequest");
        }
        leg.send(Unpooled.wrappedBuffer(new byte[] {'S'}));
        startTls(tls, in);
    }

    private void startTls(ListenerTls offered, ByteBuf first) throws SSLException {
        Tls started = leg.startTls(offered.context().newEngine(UnpooledByteBufAllocator.DEFAULT), first);
        connection.grow(Weight.TLS_HANDSHAKE.plus(started.extraWeight()));
    }

    /** Clients take the close to mean that the cancel has landed, so it waits for the server's. */
    private void cancel(StartupPacket.Cancel request) {
        context.ledger().count(Measure.CANCELS).add(1, 0);
        // The request is sent even if the canceller leaves.
        leg.handTo(leg::settle);
        leg.settle();
        Future<Void> landed = context.route().cancel(context.loop(), request);
        stop = () -> landed.cancel(false);
        landed.addListener(done -> {
            if (!done.isCancelled()) {
                close();
            }
        });
    }

    private void closeWithoutAnswer(RuntimeException cause) {
        connection.failed(cause, "client");
        finish(this::close);
    }

    private void close() {
        connection.cancelDeadline();
        Linger linger = new Linger(context.loop(), leg, () -> false, connection::close, connection::close);
        stop = linger::stop;
        linger.begin();
    }
}
