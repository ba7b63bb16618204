package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.core.internal.conversation.Conversation;
import dev.pghush.core.internal.conversation.RequestReader;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.mute.Muting;
import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.protocol.BodyReader;
import dev.pghush.core.internal.protocol.StartupParameters;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.internal.sql.WithoutLiterals;
import dev.pghush.core.internal.traffic.TrafficMeter;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.session.Legs;
import dev.pghush.core.session.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.util.ArrayList;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/**
 * One client's session with the upstream. It takes what each side sends and says what the other side gets. All calls
 * must come from one thread.
 */
public final class Session implements SessionView {
    /** Where a session's output goes. Each method takes ownership of the buffer. */
    public interface Link {
        /** Queues bytes for the client. */
        void toClient(ByteBuf bytes);

        /** Queues bytes for the upstream. */
        void toUpstream(ByteBuf bytes);
    }

    /** Enough for the name and the value of the parameters that matter here. */
    private static final int PARAMETER_PEEK = 256;

    /** Enough for an error's translated severity, and the untranslated one and the SQLSTATE behind it. */
    private static final int ERROR_PEEK = 96;

    /** A process ID and the longest cancel key. */
    private static final int KEY_PEEK = Integer.BYTES + 256;

    /** After this long with one read, the loop's other sessions have their turn. Only notices can take so long. */
    private static final long TURN_NANOS = MILLISECONDS.toNanos(1);

    private final LoopContext context;
    private final Link link;
    private final Authentication authentication;
    private final Conversation conversation;
    private final RequestReader requests;
    private final ClientStream fromClient;
    private final FrameScanner fromUpstream;
    private final NoticeFilter notices;
    private final Counting counting;
    private final Losses losses;
    private final @Nullable TrafficMeter traffic;

    /** The client's packet, less what is meant for the proxy. */
    private final StartupMessage startup;

    private final long began;

    private final Pooler pooler;
    private final @Nullable SessionMute mute;

    private SessionState state = new SessionState.Undecided(new ArrayList<>());
    private SessionIdentity identity;

    private StartupPacket.@Nullable Cancel cancelRequest;
    private int backendPid;
    private boolean fatalSeen;

    // The read at hand: its time, and what was suppressed in it.
    private long now;

    private int suppressedInRead;

    /**
     * Begins a session.
     *
     * @param passwordless whether this client may be let in without a challenge
     */
    public Session(LoopContext context, StartupMessage asked, InetAddress client, boolean passwordless, Link link) {
        this.context = context;
        this.link = link;
        identity = asked.identity(client).withRoute(context.route);
        began = context.loop.clock.getAsLong();
        startup = withoutMode(asked);
        conversation = new Conversation(context.loop.conversations, asked.observing());
        requests = new RequestReader(
                context.loop.conversations, conversation, !(context.policy instanceof WithoutLiterals));
        SessionPolicy policy = asked.replication() ? (notice, time) -> Verdict.PASS : context.policy.open(this);
        pooler = policy instanceof Muting muting ? muting.pooler() : context.pooler;
        boolean exempt = asked.replication() || (asked.observing() && context.policy.sessionOverride());
        mute = exempt || pooler.failsLogins()
                ? null
                : context.policy
                        .mute(identity)
                        .filter(level -> startup.muted(level).isPresent())
                        .map(level -> new SessionMute(level, policy, conversation, pooler))
                        .orElse(null);
        context.received.add(0, asked.encode().readableBytes());
        authentication = new Authentication(passwordless);
        fromClient = new ClientStream(context.loop, requests, conversation, link);
        fromUpstream = new FrameScanner(context.loop.allocator, new UpstreamFrames());
        counting = new Counting(context, this);
        traffic = context.traffic == null
                ? null
                : new TrafficMeter(context.traffic, conversation, this, asked.replication());
        losses = new Losses(context, this, counting, fromUpstream);
        notices = new NoticeFilter(
                context, mute == null ? policy : mute, conversation.settings(), fromUpstream, counting, losses);
    }

    /** The packet to open the upstream connection with. */
    public StartupMessage startup() {
        return mute == null ? startup : mute.addTo(startup);
    }

    /** Takes the mute out of {@link #startup}, for an upstream that refuses it, and returns whether there was one. */
    public boolean dropMute() {
        return mute != null && mute.refusedAtOnce();
    }

    /** Tells the session how it came to be encrypted. */
    public void connected(Legs legs) {
        authentication.connected(legs);
    }

    /** Takes bytes from the client, and ownership of them, at a time in nanoseconds. */
    public void fromClient(ByteBuf bytes, long time) {
        context.received.add(0, bytes.readableBytes());
        if (state instanceof SessionState.Undecided undecided) {
            undecided.held().add(bytes);
        } else if (state instanceof SessionState.Closed) {
            bytes.release();
        } else {
            if (phase() == Phase.IDLE) {
                losses.quietFrom(time);
            }
            fromClient.scan(bytes);
        }
    }

    /**
     * Takes as many bytes from the upstream as fit into one turn, and leaves the rest readable. The caller keeps the
     * buffer, and the link must be done with each piece at once.
     *
     * @return how many notices among them were suppressed
     */
    public int takeTurn(ByteBuf bytes, long time) {
        now = time;
        suppressedInRead = 0;
        if (state instanceof SessionState.Closed) {
            bytes.skipBytes(bytes.readableBytes());
        } else {
            fromUpstream.scanUntilStopped(bytes);
        }
        return suppressedInRead;
    }

    /** Whether the client's bytes may go on: the server has said whether it wants a password. */
    public boolean takesClientBytes() {
        return !(state instanceof SessionState.Undecided);
    }

    /** Notes that the client has ended its output. It may be waiting for its answer, or it may be dead. */
    public void clientEnded(long time) {
        losses.probeFrom(time);
    }

    /** Asks the server to answer what it has been sent and to leave. Nothing more may be taken from the client. */
    public void sayGoodbye() {
        if (authenticated()) {
            fromClient.sayGoodbye("pghush is ending the session");
        }
    }

    /** Whether the server is at work on a request that it can finish without hearing more. */
    public boolean answerComing() {
        return authenticated() && conversation.readyComing();
    }

    /** Whether the server has answered every request that could commit. */
    public boolean outcomeKnown() {
        return !authenticated() || conversation.outcomeKnown();
    }

    /** The request that cancels this session's statement, once the server has given the key. */
    public StartupPacket.@Nullable Cancel cancelRequest() {
        return cancelRequest;
    }

    /** Whether some of the client's bytes wait for the server's first word on authentication. */
    public boolean holdsClientBytes() {
        return state instanceof SessionState.Undecided undecided
                && !undecided.held().isEmpty();
    }

    /** Whether the client has asked for something that the server has not finished answering. */
    public boolean awaitsAnswer() {
        return conversation.awaitsAnswer() || fromClient.withinFrame();
    }

    /** Whether the client has said goodbye. */
    public boolean terminated() {
        return fromClient.terminated();
    }

    /** Whether the session can be closed without cutting a statement or a transaction. */
    public boolean atRest() {
        return !awaitsAnswer() && !conversation.inTransaction() && fromUpstream.betweenFrames();
    }

    /** Ends the session and frees its buffers. The refusal goes to the client, unless that is within a frame or has had a FATAL. */
    public void close(@Nullable Refusal refusal) {
        if (refusal != null && !fatalSeen && !(state instanceof SessionState.Closed) && fromUpstream.betweenFrames()) {
            fromUpstream.insert(refusal.encode());
        }
        if (state instanceof SessionState.Undecided undecided) {
            undecided.held().forEach(ByteBuf::release);
        }
        if (traffic != null) {
            traffic.close();
        }
        state = new SessionState.Closed();
        fromClient.release();
        conversation.release();
        fromUpstream.release();
        notices.release();
        losses.release();
    }

    @Override
    public SessionIdentity identity() {
        return identity;
    }

    @Override
    public boolean authenticated() {
        return state instanceof SessionState.Authenticated;
    }

    @Override
    public Phase phase() {
        return conversation.startingUp() ? Phase.STARTUP : awaitsAnswer() ? Phase.STATEMENT : Phase.IDLE;
    }

    @Override
    public long statementNumber() {
        return conversation.statementNumber();
    }

    @Override
    public @Nullable String statement() {
        Statement running = running();
        return running == null ? null : running.asSent();
    }

    @Override
    public long statementHash() {
        Statement running = running();
        return running == null ? 0 : running.id();
    }

    @Override
    public int backendPid() {
        return backendPid;
    }

    /** What an operator may see of the session. */
    public SessionStatus status(long time) {
        Statement latest = conversation.statement();
        return new SessionStatus(
                backendPid,
                identity,
                activity(),
                latest == null ? "" : latest.text(),
                time - began,
                counting.upstreamBytes,
                counting.notices,
                counting.noticeBytes,
                counting.suppressedBytes,
                counting.suppressibleBytes,
                Math.round(counting.rate.perSecond(time)),
                notices.loudestSite());
    }

    /** The server has no use for {@code pghush.mode}, and a pooler would refuse the login for it. */
    private static StartupMessage withoutMode(StartupMessage asked) {
        return StartupParameters.of(ByteBufUtil.getBytes(asked.encode()))
                .filter(parameters -> parameters.mode().isPresent())
                .map(parameters -> (StartupMessage) requireNonNull(StartupPacket.read(
                        Unpooled.wrappedBuffer(parameters.withoutMode().packet()))))
                .orElse(asked);
    }

    private @Nullable Statement running() {
        return conversation.awaitsAnswer() ? conversation.statement() : null;
    }

    private String activity() {
        return switch (phase()) {
            case STARTUP -> "connecting";
            case STATEMENT -> "active";
            case IDLE -> conversation.inTransaction() ? "idle in transaction" : "idle";
        };
    }

    private boolean authenticate(ByteBuf request, boolean whole) {
        SessionState before = state;
        state = authentication.next(before, request, identity);
        if (before instanceof SessionState.Undecided undecided) {

            fromClient.scan(Unpooled.wrappedBuffer(undecided.held().toArray(ByteBuf[]::new)));
        }
        byte[] rewritten = whole ? authentication.rewritten(request) : null;
        if (rewritten != null) {
            fromUpstream.insert(BackendMessages.frame(PgMessageType.AUTHENTICATION_RESPONSE, rewritten));
        }
        return rewritten == null;
    }

    private void parameterChanged(String status) {
        String[] parts = status.split("\0", 3);
        if (parts.length == 3 && parts[0].equals("application_name") && !parts[1].equals(identity.application())) {
            identity = identity.withApplication(parts[1]);
        } else if (parts.length == 3) {
            requests.parameterChanged(parts[0], parts[1]);
        }
    }

    private void statementEnds(boolean failed) {
        if (phase() != Phase.STARTUP) {
            losses.statementEnds(failed);
        }
    }

    private final class UpstreamFrames implements FrameScanner.Handler, BodyReader {
        @Override
        public int peek(byte type) {
            return switch (type) {
                case PgMessageType.NOTICE_RESPONSE -> Math.max(context.inspectBytes, LongNotice.MAX_HELD);
                case PgMessageType.READY_FOR_QUERY_RESPONSE -> 1;
                case PgMessageType.COMMAND_COMPLETE_RESPONSE -> Conversation.TAG_BYTES;
                case PgMessageType.PARAMETER_STATUS_RESPONSE -> PARAMETER_PEEK;
                case PgMessageType.BACKEND_KEY_DATA_RESPONSE -> KEY_PEEK;
                case PgMessageType.AUTHENTICATION_RESPONSE -> authenticated() ? 0 : Authentication.PEEK;
                case PgMessageType.ERROR_RESPONSE -> conversation.startingUp() ? Authentication.PEEK : ERROR_PEEK;
                default -> traffic == null ? 0 : TrafficMeter.peek(type);
            };
        }

        @Override
        public int peekAcrossReads(int wanted) {
            boolean held = wanted <= context.inspectBytes || context.loop.budget.allows(Budget.Use.LONG_NOTICE, wanted);
            return context.loop.keepable(held ? wanted : context.inspectBytes);
        }

        @Override
        public void read(ByteBuf bytes, int index, int length) {
            notices.read(bytes, index, length);
            if (traffic != null) {
                traffic.read(bytes, index, length);
            }
        }

        @Override
        public boolean begin(byte type, int wireBytes, ByteBuf head, int body, int seen) {
            if (traffic != null) {
                traffic.begin(type, wireBytes, head, body, seen, requests.charset());
            }
            switch (type) {
                case PgMessageType.DATA_ROW_RESPONSE -> {
                    return true;
                }
                case PgMessageType.NOTICE_RESPONSE -> {
                    return notices.begin(head, body, seen, wireBytes, requests.charset(), now);
                }
                case PgMessageType.AUTHENTICATION_RESPONSE -> {
                    return authenticated()
                            || authenticate(head.slice(body, seen), FrameScanner.HEADER + seen == wireBytes);
                }
                case PgMessageType.PARAMETER_STATUS_RESPONSE ->
                    parameterChanged(head.toString(body, seen, requests.charset()));
                case PgMessageType.COMMAND_COMPLETE_RESPONSE, PgMessageType.EMPTY_QUERY_RESPONSE ->
                    statementEnds(false);
                case PgMessageType.BACKEND_KEY_DATA_RESPONSE -> {
                    cancelRequest = StartupPacket.Cancel.forKey(ByteBufUtil.getBytes(head, body, seen));
                    backendPid = seen >= Integer.BYTES ? head.getInt(body) : 0;
                    pooler.gavePid(backendPid);
                }
                case PgMessageType.PORTAL_SUSPENDED_RESPONSE -> losses.announce();
                case PgMessageType.ERROR_RESPONSE -> {
                    Notice error = context.loop.view.wrap(head, body, seen, wireBytes, requests.charset());
                    String sqlState = String.valueOf(error.text(Field.SQLSTATE));
                    if (traffic != null) {
                        traffic.failed(sqlState);
                    }
                    if (!authenticated()) {
                        authentication.explain(state, error);
                    }
                    // A longer error is cut short, and cannot be told from the server's own.
                    if (mute != null && conversation.startingUp() && FrameScanner.HEADER + seen == wireBytes) {
                        mute.loginFailed(error, identity);
                    }
                    fatalSeen = head.toString(body, seen, US_ASCII).contains("\0VFATAL\0");
                    statementEnds(true);
                    conversation.failed(sqlState);
                }
                case PgMessageType.READY_FOR_QUERY_RESPONSE -> {
                    if (mute != null && conversation.startingUp()) {
                        context.muted.add(mute.loggedIn() ? 1 : 0, 0);
                    } else if (mute != null) {
                        mute.answered();
                    }
                    statementEnds(false);
                }
                default -> {}
            }
            conversation.answer(type, head, body, seen);
            return true;
        }

        @Override
        public void end(byte type, int wireBytes) {
            context.upstream(type).add(1, wireBytes);
            counting.upstreamBytes += wireBytes;
            if (traffic != null) {
                traffic.end(type, wireBytes);
            }
            if (type == PgMessageType.NOTICE_RESPONSE) {
                suppressedInRead += notices.end(wireBytes, now) ? 1 : 0;
                if (context.loop.clock.getAsLong() - now > TURN_NANOS) {
                    fromUpstream.stop();
                }
            }
        }

        @Override
        public void emit(ByteBuf bytes) {
            losses.quietFrom(now);
            context.sent.add(0, bytes.readableBytes());
            link.toClient(bytes);
        }
    }
}
