package dev.pghush.core.policy;

import org.jspecify.annotations.Nullable;

/** What a policy may know of a session at the moment of a notice. */
public interface SessionView {
    /** Whose session it is. The same instance is returned until the application name changes. */
    SessionIdentity identity();

    /** Whether the server has accepted the user. Until then, the identity is only a claim. */
    boolean authenticated();

    /** Where the session stands. */
    Phase phase();

    /** A number that changes whenever a statement ends. */
    long statementNumber();

    /** The start of the SQL that is running, literals included, or null if it is not known. */
    @Nullable
    String statement();

    /** A hash of all that SQL without its values and comments, or 0. It allocates nothing. */
    default long statementHash() {
        return 0;
    }

    /** The process ID that the server has given, as in {@code pg_stat_activity}, or 0 before that. */
    default int backendPid() {
        return 0;
    }
}
