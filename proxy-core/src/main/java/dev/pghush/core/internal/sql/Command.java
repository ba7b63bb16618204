package dev.pghush.core.internal.sql;

/**
 * A command that changes or uses something of the session that the server does not report.
 *
 * @param index how many commands come before it in its SQL
 * @param name a hash of the prepared statement's name, or of the cursor's
 * @param local whether a setting holds only to the end of the transaction
 */
public record Command(int index, Kind kind, long name, boolean local) {
    /** What it does. */
    public enum Kind {
        // These set pghush.mode.
        OBSERVE,
        ENFORCE,
        RESET_MODE,
        // These set client_min_messages.
        SET_LEVEL,
        RESET_LEVEL,
        RESET_ALL,
        ROLLBACK_TO_SAVEPOINT,
        PREPARE,
        EXECUTE,
        DEALLOCATE,
        DECLARE,
        DECLARE_WITH_HOLD,
        /** FETCH or MOVE. */
        FETCH,
        CLOSE,
        /** More commands follow than are kept, so no name can be trusted. */
        TOO_MANY
    }
}
