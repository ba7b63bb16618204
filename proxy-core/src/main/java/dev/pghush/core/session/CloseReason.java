package dev.pghush.core.session;

import java.util.Locale;

/** Why a connection ended. */
public enum CloseReason {
    CLIENT,
    UPSTREAM,
    UPSTREAM_UNREACHABLE,
    PROTOCOL_ERROR,
    TLS_ERROR,
    NOT_AUTHORIZED,
    CONNECTION_LIMIT,
    HANDSHAKE_TIMEOUT,
    SHUTDOWN,
    INTERNAL_ERROR;

    /** The name as metrics spell it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
