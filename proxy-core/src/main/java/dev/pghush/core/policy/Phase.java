package dev.pghush.core.policy;

/** Where a session stands when a notice arrives. */
public enum Phase {
    /** Before the first ReadyForQuery. */
    STARTUP,
    /** From the client's first byte after ReadyForQuery to the next ReadyForQuery. */
    STATEMENT,
    /** From ReadyForQuery to the client's next byte. */
    IDLE
}
