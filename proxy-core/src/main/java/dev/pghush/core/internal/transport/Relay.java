package dev.pghush.core.internal.transport;

import static dev.pghush.core.internal.transport.ReadCycle.exhausted;

import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.session.Session;
import dev.pghush.core.internal.session.SessionStatus;
import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.internal.socket.Tls;
import dev.pghush.core.internal.transport.RelayState.Cancelling;
import dev.pghush.core.internal.transport.RelayState.ClientGone;
import dev.pghush.core.internal.transport.RelayState.Closed;
import dev.pghush.core.internal.transport.RelayState.Closing;
import dev.pghush.core.internal.transport.RelayState.Connecting;
import dev.pghush.core.internal.transport.RelayState.HalfClosed;
import dev.pghush.core.internal.transport.RelayState.Joined;
import dev.pghush.core.internal.transport.RelayState.Relaying;
import dev.pghush.core.internal.transport.RelayState.ServerGone;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Legs;
import dev.pghush.core.session.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.Future;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a session through its {@link RelayState}s, so that it ends as it would on a direct connection. Whatever happens,
 * {@link #wake} looks at the two legs and does what the state asks for. The rule for every ending is that the server
 * decides the outcome, and the proxy speaks only after it.
 */
final class Relay implements Session.Link, ClientConnection.Stage {
    /** How long the server has to answer the cancel at the end of a drain. */
    static final Duration CANCEL_TIME = Duration.ofSeconds(3);

    /** A reset destroys what is still on its way, so the last bytes of a dead client get this long to arrive. */
    private static final Duration RESET_DELAY = Duration.ofMillis(100);

    private static final Logger LOG = LoggerFactory.getLogger(Relay.class);

    private final ClientConnection connection;
    private final RouteContext context;
    private final IoLoop loop;
    private final Leg client;
    private final Session session;
    private RelayState state = new Closed();
    private boolean outOfTime;

    Relay(ClientConnection connection, RouteContext context, StartupMessage startup) {
        this.connection = connection;
        this.context = context;
        loop = context.loop();
        client = connection.leg();
        InetAddress address = connection.address();
        session = new Session(
                context.sessions(),
                startup,
                address,
                context.settings().passwordless().test(address),
                this);
    }

    void start() {
        Connector connector = new Connector(
                context.upstream(),
                loop,
                session::startup,
                session::dropMute,
                context.settings().connectNanos());
        Future<Connector.Reached> attempt = connector.result();
        state = new Connecting(attempt);
        attempt.addListener(done -> {
            if (done.isSuccess()) {
                join(attempt.getNow());
            } else if (!done.isCancelled()) {
                context.ledger().count(Measure.UPSTREAM_FAILURES).add(1, 0);
                finish(connection.failed(context.upstream().unreachable(done.cause(), session.startup()), "upstream"));
            }
        });
        client.handTo(this::wake);
        connector.begin();
        wake();
    }

    @Override
    public void toClient(ByteBuf bytes) {
        client.send(bytes);
    }

    @Override
    public void toUpstream(ByteBuf bytes) {
        ((Joined) state).cycle().upstream().send(bytes);
    }

    @Override
    public void timeOut(Refusal why) {
        finish(connection.failed(why, "client"));
    }

    @Override
    public void drain() {
        wake();
    }

    @Override
    public void cut() {
        outOfTime = true;
        if (state instanceof Closing closing) {
            closing.linger().wake();
        } else if (state instanceof Connecting) {
            finish(connection.failed(shutdown(SqlState.CANNOT_CONNECT_NOW), "client"));
        } else if (state instanceof Joined joined && (joined instanceof Relaying || joined instanceof HalfClosed)) {
            ReadCycle cycle = joined.cycle();
            connection.ends(CloseReason.SHUTDOWN);
            client.widen();
            enter(new Cancelling(
                    cycle,
                    new RepeatedCancel(context.upstream(), loop, cycle.upstreamAddress(), session),
                    Deadline.after(loop, CANCEL_TIME, this::giveUpCancelling)));
            wake();
        }
    }

    @Override
    public void abandon() {
        if (state instanceof Joined joined) {
            joined.cycle().upstream().reset();
        }
        enter(new Closed());
        session.close(null);
        connection.close();
    }

    /** Whose session it is, once the server has accepted the user. Any thread may ask. */
    Optional<SessionIdentity> identity() {
        return session.authenticated() ? Optional.of(session.identity()) : Optional.empty();
    }

    /** The address of its server, if a request has this session's key. Any thread may ask. */
    Optional<SocketAddress> serverFor(StartupPacket.Cancel request) {
        StartupPacket.Cancel own = session.cancelRequest();
        return request.equals(own) && state instanceof Joined joined
                ? Optional.of(joined.cycle().upstreamAddress())
                : Optional.empty();
    }

    SessionStatus status(long now) {
        return session.status(now);
    }

    @SuppressWarnings("ReferenceEquality") // A state is replaced, never changed.
    private void wake() {
        try {
            for (RelayState before = null; before != state; ) {
                before = state;
                step();
            }
        } catch (SSLException | RuntimeException e) {
            finish(connection.failed(e, "upstream"));
        }
        if (state instanceof Joined joined) {
            client.settle();
            joined.cycle().upstream().settle();
        } else if (state instanceof Connecting) {
            client.settle();
        }
    }

    private void step() throws SSLException {
        if (state instanceof Relaying relaying) {
            relay(relaying.cycle());
        } else if (state instanceof Connecting) {
            watchWaitingClient();
        } else if (state instanceof HalfClosed half) {
            awaitAnswers(half);
        } else if (state instanceof Cancelling cancelling) {
            awaitCancel(cancelling.cycle());
        } else if (state instanceof ServerGone gone) {
            emptyServer(gone);
        } else if (state instanceof ClientGone gone) {
            emptyClient(gone);
        }
    }

    /** What the client sends now is kept for later. It is read only to see whether the client has left. */
    private void watchWaitingClient() {
        try {
            if (client.readable() && client.unreadBytes() == 0) {
                client.putBack(client.read(Budget.FLOOR));
            }
        } catch (SSLException e) {
            connection.failed(e, "client");
        }
        if (client.broken()) {
            abandon();
        } else if (exhausted(client)) {
            connection.ends(CloseReason.CLIENT);
            connection.hurry(Linger.TIME);
        }
    }

    private void join(Connector.Reached server) {
        Tls own = client.tls();
        Tls upstream = server.leg().tls();
        session.connected(
                upstream == null
                        ? Legs.BINDABLE
                        : own == null
                                ? Legs.PLAIN_CLIENT
                                : own.showsCertificateOf(upstream) ? Legs.BINDABLE : Legs.OTHER_CERTIFICATE);
        if (upstream != null) {
            boolean foreseen = context.settings().upstreamTls().get() != null;
            connection.grow(upstream.extraWeight().plus(foreseen ? Weight.NONE : Weight.TLS));
        } else if (own != null && !context.settings().upstream().local()) {
            LOG.warn(
                    "A client's TLS ends at the proxy: the leg to {} is clear text. Set upstream.tls.mode = require to forbid that.",
                    context.settings().upstream());
        }
        Runnable wake = this::wake;
        server.leg().handTo(wake);
        enter(new Relaying(new ReadCycle(loop, session, client, server, wake)));
        wake();
    }

    private void relay(ReadCycle cycle) throws SSLException {
        readUpstream(cycle);
        Refusal fault = readClient(cycle);
        if (noticeGonePeer(cycle, fault)) {
            return;
        }
        if (fault != null) {
            halfClose(cycle, fault);
        } else if (exhausted(client)) {
            connection.ends(CloseReason.CLIENT);
            session.clientEnded(loop.now());
            halfClose(cycle, null);
        } else if (context.admission().draining() && session.atRest()) {
            // If the session only seems to be at rest, its answers still come first.
            connection.ends(CloseReason.SHUTDOWN);
            session.sayGoodbye();
            halfClose(cycle, shutdown(SqlState.ADMIN_SHUTDOWN));
        }
    }

    /** Returns what the client did wrong, if anything. What it sent before that has gone to the server. */
    private @Nullable Refusal readClient(ReadCycle cycle) {
        try {
            cycle.readClient();
            return null;
        } catch (SSLException | ProtocolException e) {
            return connection.failed(e, "client");
        }
    }

    private void readUpstream(ReadCycle cycle) throws SSLException {
        // The server must find out by its next write that the client is gone, so nothing is read for nobody.
        if (!client.broken() || state instanceof Cancelling) {
            cycle.readUpstream();
            // A write that fails must be known before the next step is chosen.
            client.flush();
        }
        if (session.authenticated()) {
            connection.cancelDeadline();
        }
    }

    /** The client's input is dropped, or a client that writes before it reads would never read. */
    private void readAnswers(ReadCycle cycle) {
        client.skipInput();
        try {
            readUpstream(cycle);
        } catch (SSLException e) {
            // OpenSSL answers an end without a close_notify with an alert, as it would have answered the client.
            LOG.debug("TLS with the upstream ended with: {}", Causes.describe(e));
        }
    }

    private void halfClose(ReadCycle cycle, @Nullable Refusal lastWord) {
        enter(new HalfClosed(
                cycle,
                lastWord,
                Deadline.onStall(
                        loop, client::progress, () -> session.awaitsAnswer() || drainAwaitsReader(), this::abandon)));
    }

    private void awaitAnswers(HalfClosed half) {
        readAnswers(half.cycle());
        // A server may check for a closed socket while it works, and must see one only if the client's is.
        if (client.socketEnded() || !session.answerComing()) {
            half.cycle().upstream().endOutput();
        }
        noticeGonePeer(half.cycle(), half.lastWord());
    }

    /** Moves on if a peer has gone, and returns whether one has. */
    private boolean noticeGonePeer(ReadCycle cycle, @Nullable Refusal lastWord) {
        Leg upstream = cycle.upstream();
        if (client.broken()) {
            connection.ends(CloseReason.CLIENT);
            enter(new ClientGone(
                    cycle,
                    state instanceof Relaying && lastWord == null,
                    Deadline.onStall(loop, upstream::progress, () -> false, this::abandon)));
        } else if (upstream.hungUp() || upstream.broken()) {
            connection.ends(session.terminated() ? CloseReason.CLIENT : CloseReason.UPSTREAM);
            if (state instanceof Relaying && session.authenticated() && !session.terminated()) {
                context.upstream().ended(session.startup());
            }
            upstream.breakOutput();
            enter(new ServerGone(
                    cycle, lastWord, Deadline.onStall(loop, client::progress, this::drainAwaitsReader, this::stalled)));
        }
        return client.broken() || upstream.broken();
    }

    private void emptyServer(ServerGone gone) {
        readAnswers(gone.cycle());
        if (client.broken()) {
            abandon();
        } else if (exhausted(gone.cycle().upstream())) {
            finishAfterServer(gone.lastWord());
        } else {
            client.widen();
        }
    }

    private void emptyClient(ClientGone gone) {
        Leg upstream = gone.cycle().upstream();
        if (upstream.outputOpen() && (!gone.forwarding() || readClient(gone.cycle()) != null || exhausted(client))) {
            upstream.endOutput();
        }
        if (upstream.readable() || upstream.hungUp() || upstream.broken()) {
            // On a direct connection, the write of these bytes would have failed.
            abandon();
        } else if (!upstream.outputOpen() && !upstream.blocked()) {
            gone.deadline().fixAt(RESET_DELAY);
        }
    }

    private void awaitCancel(ReadCycle cycle) {
        readAnswers(cycle);
        Leg upstream = cycle.upstream();
        if (exhausted(upstream)) {
            finishAfterServer(shutdown(SqlState.ADMIN_SHUTDOWN));
        } else if (upstream.outputOpen() && !session.answerComing()) {
            // Not sooner, since a pooler would take it as a reason to drop the answer.
            session.sayGoodbye();
            upstream.endOutput();
        }
    }

    private void giveUpCancelling() {
        if (state instanceof Cancelling cancelling) {
            LOG.warn(
                    client.blocked()
                            ? "The client {} did not read its answer in time. Its statement may have committed."
                            : "The server did not answer a cancel in time. The statement of {} may still commit.",
                    connection.address().getHostAddress());
            cancelling.cycle().upstream().reset();
            finish(null);
        }
    }

    /**
     * Whether the client has yet to take its answer during a drain. It has no reason to expect a close, and if it wrote
     * to a closed socket, the reset would destroy the rest. The drain's own timeout ends this wait.
     */
    private boolean drainAwaitsReader() {
        return context.admission().draining() && !outOfTime && client.holdsOutput();
    }

    private void stalled() {
        LOG.warn(
                "Closed a connection from {}: its session was over, and it read none of the rest for {} s.",
                connection.address().getHostAddress(),
                Deadline.STALL.toSeconds());
        abandon();
    }

    /** A client takes 57P01 to mean that its statement did not commit, so it gets that only if the server has said so. */
    private void finishAfterServer(@Nullable Refusal lastWord) {
        boolean unknown = lastWord != null && lastWord.reason() == CloseReason.SHUTDOWN && !session.outcomeKnown();
        finish(unknown ? null : lastWord);
    }

    private void finish(@Nullable Refusal lastWord) {
        if (state instanceof Closing || state instanceof Closed) {
            return;
        }
        connection.cancelDeadline();
        if (state instanceof Joined joined) {
            joined.cycle().upstream().close();
        }
        Linger linger = new Linger(loop, client, this::drainAwaitsReader, this::abandon, this::stalled);
        enter(new Closing(linger));
        session.close(lastWord);
        linger.begin();
    }

    private void enter(RelayState next) {
        RelayState left = state;
        state = next;
        left.leave();
    }

    private static Refusal shutdown(SqlState code) {
        return new Refusal(CloseReason.SHUTDOWN, code, "terminating connection because the proxy is shutting down");
    }
}
