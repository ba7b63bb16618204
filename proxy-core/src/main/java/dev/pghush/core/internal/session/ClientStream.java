package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.pghush.core.internal.conversation.Conversation;
import dev.pghush.core.internal.conversation.RequestReader;
import dev.pghush.core.internal.protocol.BodyReader;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import org.postgresql.core.PgMessageType;

/** Relays what the client sends, unchanged, and lets the conversation read it on the way. */
final class ClientStream implements FrameScanner.Handler, BodyReader {
    private final RequestReader requests;
    private final Conversation conversation;
    private final FrameScanner scanner;
    private final Session.Link link;
    private boolean terminated;

    ClientStream(Workspace loop, RequestReader requests, Conversation conversation, Session.Link link) {
        this.requests = requests;
        this.conversation = conversation;
        this.scanner = new FrameScanner(loop.allocator, this);
        this.link = link;
    }

    void scan(ByteBuf in) {
        try {
            scanner.scan(in);
            requests.pause();
        } catch (ProtocolException e) {
            // The server reads nothing behind a Terminate.
            if (!terminated) {
                throw e;
            }
        }
    }

    void release() {
        scanner.release();
        requests.release();
    }

    /** Sends in the client's name what makes the server give all its answers and leave, unless it is within a frame. */
    void sayGoodbye(String reason) {
        if (scanner.withinFrame() || terminated) {
            return;
        }
        if (conversation.copying()) {
            scan(BackendMessages.frame(PgMessageType.COPY_FAIL, (reason + "\0").getBytes(US_ASCII)));
        }
        if (conversation.unsynced()) {
            scan(BackendMessages.frame(PgMessageType.FLUSH_REQ, new byte[0]));
        }
        scan(BackendMessages.frame(PgMessageType.TERMINATE_REQUEST, new byte[0]));
    }

    boolean terminated() {
        return terminated;
    }

    boolean withinFrame() {
        return scanner.withinFrame();
    }

    @Override
    public int peek(byte type) {
        return RequestReader.readsBody(type) ? 1 : 0;
    }

    @Override
    public boolean begin(byte type, int wireBytes, ByteBuf head, int body, int seen) {
        requests.begin(type);
        requests.read(head, body, seen);
        return true;
    }

    @Override
    public void read(ByteBuf bytes, int index, int length) {
        requests.read(bytes, index, length);
    }

    @Override
    public void end(byte type, int wireBytes) {
        terminated |= type == PgMessageType.TERMINATE_REQUEST;
        requests.end(wireBytes);
    }

    @Override
    public void emit(ByteBuf bytes) {
        link.toUpstream(bytes);
    }
}
