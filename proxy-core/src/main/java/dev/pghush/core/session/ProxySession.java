package dev.pghush.core.session;

import dev.pghush.core.internal.session.Session;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.protocol.StartupPacket;
import io.netty.buffer.ByteBuf;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * One client's session with the upstream. It takes what each side sends and says what the other side gets. All calls
 * must come from one thread, and those that take a buffer take ownership of it.
 *
 * @deprecated embed a {@code ProxyServer}, which also takes care of sockets and of how sessions end
 */
@Deprecated
public final class ProxySession implements SessionView {
    /** Where a session's output goes. Each method takes ownership of the buffer. */
    public interface Link {
        /** Queues bytes for the client. */
        void toClient(ByteBuf bytes);

        /** Queues bytes for the upstream. */
        void toUpstream(ByteBuf bytes);
    }

    private final Session session;

    /** Begins a session. {@code passwordless} says whether this client may be let in without a challenge. */
    public ProxySession(
            SessionContext context, StartupMessage asked, InetAddress client, boolean passwordless, Link link) {
        session = new Session(context.shared, asked, client, passwordless, new Session.Link() {
            @Override
            public void toClient(ByteBuf bytes) {
                // A slice keeps its indexes when those of the read move on.
                link.toClient(bytes.slice());
            }

            @Override
            public void toUpstream(ByteBuf bytes) {
                link.toUpstream(bytes);
            }
        });
    }

    /** Takes bytes from the upstream, at a time in nanoseconds, and returns how many notices among them were suppressed. */
    public int fromUpstream(ByteBuf bytes, long time) {
        try {
            int suppressed = 0;
            for (ByteBuf rest = bytes.slice(); rest.isReadable(); ) {
                suppressed += session.takeTurn(rest, time);
            }
            return suppressed;
        } finally {
            bytes.release();
        }
    }

    /** The packet to open the upstream connection with. */
    public StartupMessage startup() {
        return session.startup();
    }

    /** Takes the mute out of {@link #startup}, for an upstream that refuses it, and returns whether there was one. */
    public boolean dropMute() {
        return session.dropMute();
    }

    /** Tells the session how it came to be encrypted. */
    public void connected(Legs legs) {
        session.connected(legs);
    }

    /** Takes bytes from the client, at a time in nanoseconds. */
    public void fromClient(ByteBuf bytes, long time) {
        session.fromClient(bytes, time);
    }

    /** Whether the client's bytes may go on: the server has said whether it wants a password. */
    public boolean takesClientBytes() {
        return session.takesClientBytes();
    }

    /** Notes that the client has ended its output. It may be waiting for its answer, or it may be dead. */
    public void clientEnded(long time) {
        session.clientEnded(time);
    }

    /** Asks the server to answer what it has been sent and to leave. Nothing more may be taken from the client. */
    public void sayGoodbye() {
        session.sayGoodbye();
    }

    /** Whether the server is at work on a request that it can finish without hearing more. */
    public boolean answerComing() {
        return session.answerComing();
    }

    /** Whether the server has answered every request that could commit. */
    public boolean outcomeKnown() {
        return session.outcomeKnown();
    }

    /** The request that cancels this session's statement, once the server has given the key. */
    public StartupPacket.@Nullable Cancel cancelRequest() {
        return session.cancelRequest();
    }

    /** Whether some of the client's bytes wait for the server's first word on authentication. */
    public boolean holdsClientBytes() {
        return session.holdsClientBytes();
    }

    /** Whether the client has asked for something that the server has not finished answering. */
    public boolean awaitsAnswer() {
        return session.awaitsAnswer();
    }

    /** Whether the client has said goodbye. */
    public boolean terminated() {
        return session.terminated();
    }

    /** Whether the session can be closed without cutting a statement or a transaction. */
    public boolean atRest() {
        return session.atRest();
    }

    /** Ends the session and frees its buffers. The refusal goes to the client, unless that is within a frame or has had a FATAL. */
    public void close(@Nullable Refusal refusal) {
        session.close(refusal);
    }

    @Override
    public SessionIdentity identity() {
        return session.identity();
    }

    @Override
    public boolean authenticated() {
        return session.authenticated();
    }

    @Override
    public Phase phase() {
        return session.phase();
    }

    @Override
    public long statementNumber() {
        return session.statementNumber();
    }

    @Override
    public @Nullable String statement() {
        return session.statement();
    }

    @Override
    public long statementHash() {
        return session.statementHash();
    }

    @Override
    public int backendPid() {
        return session.backendPid();
    }
}
