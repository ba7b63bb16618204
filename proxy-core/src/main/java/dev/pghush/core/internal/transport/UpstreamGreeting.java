package dev.pghush.core.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeView;
import dev.pghush.core.protocol.SqlState;
import io.netty.buffer.ByteBuf;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import org.postgresql.core.PgMessageType;

/**
 * Looks at the upstream's first answer, and leaves it unread. It checks that this is a frame, since a server in trouble,
 * or another service, sends none.
 */
final class UpstreamGreeting extends PacketReader {
    /** What the answer is. */
    enum Kind {
        /** An error with which pg_hba.conf rejects the connection, or PgBouncer one in clear. */
        REJECTION,
        /** An error with which a pooler refuses the parameter that carries a mute. */
        NO_OPTIONS,
        /** An error with which the server says that it takes no sessions now. */
        NOT_READY,
        OTHER
    }

    static final String NOT_POSTGRESQL = "it does not speak PostgreSQL's protocol";

    /** As in libpq: a first message that claims to be longer is really text. */
    private static final int MAX_LENGTH = 30_000;

    private static final int MAX_TEXT = 1000;

    private final Promise<Kind> result;

    UpstreamGreeting(Leg leg, Budget budget, Promise<Kind> result) {
        super(leg, budget);
        this.result = result;
    }

    /** Throws the text of an unframed error, once it has all come. */
    static void failOnUnframedError(ByteBuf in) throws IOException {
        int length = in.bytesBefore((byte) 0);
        if (length >= 0 || in.readableBytes() > MAX_TEXT) {
            int textBytes = Math.min(MAX_TEXT, length >= 0 ? length : MAX_TEXT) - 1;
            throw new IOException("it answered: "
                    + in.toString(in.readerIndex() + 1, textBytes, UTF_8).strip());
        }
    }

    @Override
    void read(ByteBuf in) throws IOException {
        if (in.readableBytes() < FrameScanner.HEADER) {
            return;
        }
        byte type = in.getByte(in.readerIndex());
        int length = in.getInt(in.readerIndex() + 1);
        boolean error = type == PgMessageType.ERROR_RESPONSE;
        if (error && (length < Integer.BYTES || length > MAX_LENGTH)) {
            failOnUnframedError(in);
        } else if (!error
                && type != PgMessageType.NOTICE_RESPONSE
                && !(length <= MAX_LENGTH
                        && (type == PgMessageType.AUTHENTICATION_RESPONSE
                                || type == PgMessageType.NEGOTIATE_PROTOCOL_RESPONSE))) {
            throw new IOException(NOT_POSTGRESQL);
        } else if (!error) {
            finish(() -> result.trySuccess(Kind.OTHER));
        } else if (in.readableBytes() > length) {
            Notice refusal = new NoticeView()
                    .wrap(in, in.readerIndex() + FrameScanner.HEADER, length - Integer.BYTES, length + 1, UTF_8);
            Kind kind = kind(String.valueOf(refusal.text(Field.SQLSTATE)), String.valueOf(refusal.text(Field.MESSAGE)));
            finish(() -> result.trySuccess(kind));
        }
    }

    @Override
    void ended() {
        failed(new ClosedChannelException());
    }

    @Override
    void failed(Exception cause) {
        result.tryFailure(cause);
    }

    private static Kind kind(String sqlState, String message) {
        if (sqlState.equals(SqlState.NOT_AUTHORIZED.code()) || message.equals("SSL required")) {
            return Kind.REJECTION;
        } else if (sqlState.equals(SqlState.CANNOT_CONNECT_NOW.code())) {
            return Kind.NOT_READY;
        }
        return message.contains("options") || message.contains("client_min_messages") ? Kind.NO_OPTIONS : Kind.OTHER;
    }
}
