package dev.pghush.core.session;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.SqlState;
import io.netty.buffer.ByteBuf;

/** The proxy ends a connection, and tells the client why. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final CloseReason reason;
    private final SqlState state;

    /** Makes one without a stack trace. The message is a sentence for the client and the log. */
    public Refusal(CloseReason reason, SqlState state, String message) {
        super(message, null, false, false);
        this.reason = reason;
        this.state = state;
    }

    /** Why the connection ends. */
    public CloseReason reason() {
        return reason;
    }

    /** The error for the client. The caller owns it. */
    public ByteBuf encode() {
        return BackendMessages.fatal(state, requireNonNull(getMessage()));
    }
}
