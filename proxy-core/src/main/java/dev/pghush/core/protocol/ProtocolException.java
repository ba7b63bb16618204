package dev.pghush.core.protocol;

/** A peer sent something that the protocol does not allow. The message says what, and holds none of its data. */
public final class ProtocolException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Makes one without a stack trace, since the fault is the peer's. */
    public ProtocolException(String message) {
        super(message, null, false, false);
    }
}
