package dev.pghush.core.transport;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Ledger;
import dev.pghush.core.count.Measure;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Legs;
import dev.pghush.core.session.Refusal;
import io.netty.channel.Channel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.haproxy.HAProxyProtocolException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslClosedEngineException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.cert.Certificate;
import java.time.Duration;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's socket from accept to close: who it is, its deadline, and why it ended. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in the channel's close.
final class ClientConnection {
    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    private final Channel channel;
    private final Admission admission;
    private final Ledger ledger;
    private final Future<?> deadline;

    private InetAddress address;
    private boolean session;
    private @Nullable CloseReason reason;

    ClientConnection(Channel channel, Admission admission, Ledger ledger, Duration timeout) {
        this.channel = channel;
        this.admission = admission;
        this.ledger = ledger;
        address = channel.remoteAddress() instanceof InetSocketAddress tcp
                ? tcp.getAddress()
                : InetAddress.getLoopbackAddress();
        deadline = channel.eventLoop()
                .schedule(
                        () -> channel.pipeline()
                                .fireExceptionCaught(new Refusal(
                                        CloseReason.HANDSHAKE_TIMEOUT,
                                        SqlState.CONNECTION_FAILURE,
                                        "the connection was not set up within " + timeout.toMillis()
                                                + " ms (limits.handshake-timeout)")),
                        timeout.toNanos(),
                        NANOSECONDS);
        channel.closeFuture().addListener(closed -> closed());
        ClientConnection displaced = admission.accepted(this);
        if (displaced != null) {
            displaced.channel.eventLoop().execute(displaced::giveWay);
        }
    }

    Channel channel() {
        return channel;
    }

    InetAddress address() {
        return address;
    }

    void forwardedFor(InetAddress client) {
        address = client;
    }

    boolean encrypted() {
        return channel.pipeline().get(SslHandler.class) != null;
    }

    /** How this leg stands to an encrypted upstream leg. */
    Legs legsWith(SSLSession upstream) {
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        if (tls == null) {
            return Legs.PLAIN_CLIENT;
        }
        Certificate own = tls.engine().getSession().getLocalCertificates()[0];
        try {
            return own.equals(upstream.getPeerCertificates()[0]) ? Legs.BINDABLE : Legs.OTHER_CERTIFICATE;
        } catch (SSLPeerUnverifiedException e) {
            return Legs.OTHER_CERTIFICATE;
        }
    }

    void beginSession() {
        admission.beginSession(this);
        session = true;
    }

    void cancelDeadline() {
        deadline.cancel(false);
    }

    /** Records why the connection ends. The first reason counts. */
    void ends(CloseReason why) {
        if (reason == null) {
            reason = why;
        }
    }

    /**
     * Logs and records a failure, and returns what to tell the client. A broken socket is neither logged nor told.
     *
     * @param peer whose bytes were being read
     */
    @Nullable
    Refusal failed(Throwable problem, String peer) {
        Throwable cause =
                problem instanceof DecoderException && problem.getCause() != null ? problem.getCause() : problem;
        Refusal refusal;
        if (cause instanceof Refusal known) {
            refusal = known;
        } else if (cause instanceof ProtocolException || problem instanceof HAProxyProtocolException) {
            // The decoder of PROXY headers quotes the bytes that it did not understand.
            String what = cause instanceof ProtocolException ? cause.getMessage() : "its PROXY header is malformed";
            refusal = new Refusal(
                    CloseReason.PROTOCOL_ERROR,
                    SqlState.PROTOCOL_VIOLATION,
                    "the " + peer + " broke the protocol: " + what);
        } else if (cause instanceof SSLException && !(cause instanceof SslClosedEngineException)) {
            String what = cause instanceof NotSslRecordException ? "it sent something else" : Causes.describe(cause);
            refusal = new Refusal(
                    CloseReason.TLS_ERROR, SqlState.CONNECTION_FAILURE, "TLS with the " + peer + " failed: " + what);
        } else if (cause instanceof IOException) {
            return null;
        } else {
            LOG.error("Unexpected error on a connection from {}", address.getHostAddress(), cause);
            refusal = new Refusal(
                    CloseReason.INTERNAL_ERROR, SqlState.CONNECTION_FAILURE, "internal error; see the proxy's log");
        }
        if (refusal.reason() != CloseReason.SHUTDOWN) {
            // Each reason has a format of its own, since repeats are limited by format.
            LOG.warn(
                    "Closed a connection from {} (" + refusal.reason().label() + "): {}",
                    address.getHostAddress(),
                    refusal.getMessage());
        }
        ends(refusal.reason());
        return refusal;
    }

    private void giveWay() {
        if (!session) {
            failed(
                    new Refusal(
                            CloseReason.CONNECTION_LIMIT,
                            SqlState.TOO_MANY_CONNECTIONS,
                            "it was the oldest of too many unfinished handshakes"),
                    "client");
            channel.close();
        }
    }

    private void closed() {
        deadline.cancel(false);
        // A port check or a cancel request is no session, and ends for no reason worth counting.
        if (session || reason != null) {
            ledger.count(
                            Measure.SESSIONS_CLOSED,
                            requireNonNullElse(reason, CloseReason.CLIENT).label())
                    .add(1, 0);
        }
        admission.closed(this, session);
    }
}
