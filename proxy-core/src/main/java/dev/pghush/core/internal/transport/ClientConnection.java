package dev.pghush.core.internal.transport;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.internal.socket.Socket;
import dev.pghush.core.internal.socket.Tls;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Refusal;
import io.netty.util.concurrent.ScheduledFuture;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client from accept to close: who it is, its place in {@link Admission}, its time to log in, and why it ended. */
final class ClientConnection {
    /** Whoever is in charge of the connection: first its handshake, and then its relay. */
    interface Stage {
        /** The client is not logged in at its deadline. */
        void timeOut(Refusal why);

        /** The proxy is shutting down, and gives work time to finish. */
        default void drain() {}

        /** That time is up. */
        default void cut() {}

        /** Closes everything at once. */
        void abandon();
    }

    private static final Logger LOG = LoggerFactory.getLogger(ClientConnection.class);

    private final RouteContext context;
    private final Leg leg;
    private final Socket socket;
    private InetAddress address;
    private volatile Stage stage;
    private @Nullable ScheduledFuture<?> loginDeadline;
    private @Nullable Weight sessionWeight;
    private @Nullable CloseReason reason;

    private ClientConnection(RouteContext context, Socket socket) {
        this.context = context;
        this.socket = socket;
        InetAddress peer = socket.peer();
        leg = new Leg(context.loop(), socket);
        address = requireNonNullElse(peer, InetAddress.getLoopbackAddress());
        // libpq never uses TLS on a Unix socket.
        ClientHandshake handshake = new ClientHandshake(
                this, context, peer != null ? context.settings().listenerTls().get() : null);
        stage = handshake;
        context.connections().add(this);
        mustLogInWithin(context.settings().handshakeTimeout());
        grow(Weight.CONNECTION);
        handshake.begin();
    }

    /** Takes charge of an accepted socket, on the context's loop. */
    static ClientConnection begin(RouteContext context, Socket socket) {
        return new ClientConnection(context, socket);
    }

    Leg leg() {
        return leg;
    }

    InetAddress address() {
        return address;
    }

    void forwardedFor(InetAddress client) {
        address = client;
    }

    /** Its relay, once it is a session. Any thread may ask. */
    Optional<Relay> relay() {
        return stage instanceof Relay relay ? Optional.of(relay) : Optional.empty();
    }

    /** Charges the connection with more memory. A session that has been admitted is not refused for it. */
    void grow(Weight more) {
        if (sessionWeight != null) {
            sessionWeight = sessionWeight.plus(more);
            context.admission().sessionGrew(more);
            return;
        }
        for (ClientConnection displaced : context.admission().handshake(this, more)) {
            displaced.context.loop().executor().execute(displaced::giveWay);
        }
    }

    /**
     * Makes this a session, whose relay is in charge from now on and must be started.
     *
     * @throws Refusal if there is no room for one
     */
    Relay beginSession(StartupMessage startup) {
        if (context.route().removed()) {
            throw new Refusal(
                    CloseReason.SHUTDOWN,
                    SqlState.CANNOT_CONNECT_NOW,
                    "the proxy no longer has a route at this address");
        }
        if (!context.settings().access().otherUsers().test(address) && !socket.fromThisUser()) {
            throw new Refusal(
                    CloseReason.NOT_AUTHORIZED,
                    SqlState.NOT_AUTHORIZED,
                    "this proxy reaches the server with its user's client certificate or socket, and the client is not"
                            + " known to run as that user; to serve every user of this machine, list "
                            + address.getHostAddress() + " in auth.passwordless-clients");
        }
        Tls tls = leg.tls();
        Weight weight = context.route()
                .sessionWeight(tls != null)
                .plus(tls == null ? Weight.NONE : tls.extraWeight())
                .plus(new Weight(startup.encode().readableBytes(), 0));
        context.admission().beginSession(this, weight);
        sessionWeight = weight;
        context.route().sessions.incrementAndGet();
        Relay relay = new Relay(this, context, startup);
        stage = relay;
        return relay;
    }

    /** Brings the deadline for logging in forward, if there still is one. */
    void hurry(Duration left) {
        if (loginDeadline != null && loginDeadline.getDelay(NANOSECONDS) > left.toNanos()) {
            cancelDeadline();
            mustLogInWithin(left);
        }
    }

    void cancelDeadline() {
        if (loginDeadline != null) {
            loginDeadline.cancel(false);
            loginDeadline = null;
        }
    }

    void drain() {
        stage.drain();
    }

    void cut() {
        stage.cut();
    }

    void abandon() {
        stage.abandon();
    }

    /** Records why the connection ends. The first reason counts. */
    void ends(CloseReason why) {
        if (reason == null) {
            reason = why;
        }
    }

    /**
     * Logs and records a failure, and returns what to tell the client.
     *
     * @param peer whose bytes were being read
     */
    Refusal failed(Exception cause, String peer) {
        Refusal refusal;
        if (cause instanceof Refusal known) {
            refusal = known;
        } else if (cause instanceof ProtocolException) {
            refusal = new Refusal(
                    CloseReason.PROTOCOL_ERROR,
                    SqlState.PROTOCOL_VIOLATION,
                    "the " + peer + " broke the protocol: " + cause.getMessage());
        } else if (cause instanceof SSLException) {
            refusal = new Refusal(
                    CloseReason.TLS_ERROR,
                    SqlState.CONNECTION_FAILURE,
                    "TLS with the " + peer + " failed: " + Causes.describe(cause));
        } else {
            LOG.error("Unexpected error on a connection from {}", address.getHostAddress(), cause);
            refusal = new Refusal(
                    CloseReason.INTERNAL_ERROR, SqlState.CONNECTION_FAILURE, "internal error; see the proxy's log");
        }
        if (refusal.reason() != CloseReason.SHUTDOWN && reason != CloseReason.CLIENT) {
            // Each reason has a format of its own, since repeats are limited by format.
            LOG.warn(
                    "Closed a connection from {} (" + refusal.reason().label() + "): {}",
                    address.getHostAddress(),
                    refusal.getMessage());
        }
        ends(refusal.reason());
        return refusal;
    }

    /** Closes the socket at once, and gives up the connection's place. */
    void close() {
        if (!context.connections().remove(this)) {
            return;
        }
        cancelDeadline();
        leg.close();
        // A port check or a cancel request is no session, and ends for no reason worth counting.
        if (sessionWeight != null || reason != null) {
            context.ledger()
                    .count(
                            Measure.SESSIONS_CLOSED,
                            requireNonNullElse(reason, CloseReason.CLIENT).label())
                    .add(1, 0);
        }
        if (sessionWeight != null) {
            context.route().sessions.decrementAndGet();
            context.admission().endSession(sessionWeight);
        } else {
            context.admission().endHandshake(this);
        }
        context.route().connections.decrementAndGet();
    }

    private void mustLogInWithin(Duration time) {
        loginDeadline = context.loop()
                .after(
                        time.toNanos(),
                        () -> stage.timeOut(new Refusal(
                                CloseReason.HANDSHAKE_TIMEOUT,
                                // The server may be the one that stalls, and only this code makes libpq try its next
                                // host.
                                SqlState.CANNOT_CONNECT_NOW,
                                "the connection was not set up within " + time.toMillis()
                                        + " ms (limits.handshake-timeout)")));
    }

    private void giveWay() {
        if (sessionWeight == null && context.connections().contains(this)) {
            failed(Admission.tooMany("it was the oldest of too many unfinished handshakes"), "client");
            abandon();
        }
    }
}
