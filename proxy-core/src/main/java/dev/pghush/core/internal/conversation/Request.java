package dev.pghush.core.internal.conversation;

import dev.pghush.core.internal.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A message of the client that the server has not finished answering. A loop uses each instance again and again. */
final class Request {
    static final int HEAP_BYTES = 48;

    enum Kind {
        STARTUP,
        QUERY,
        FUNCTION_CALL,
        SYNC,
        PARSE,
        BIND,
        DESCRIBE_STATEMENT,
        DESCRIBE_PORTAL,
        EXECUTE,
        CLOSE_STATEMENT,
        CLOSE_PORTAL,
        /** CopyDone or CopyFail, which has no answer of its own. */
        COPY_END,
        /** Any number of requests for which there was no memory. Only their ReadyForQuery messages are counted. */
        UNFOLLOWED;

        /** Whether its answer ends with ReadyForQuery. */
        boolean endsWithReady() {
            return compareTo(SYNC) <= 0;
        }

        /** Whether it begins a transaction that only a Sync or a Query can end. A Close does not. */
        boolean needsSync() {
            return extended() && this != CLOSE_STATEMENT && this != CLOSE_PORTAL;
        }

        /** Whether an error in it makes the server skip all up to the next Sync. */
        boolean extended() {
            return compareTo(PARSE) >= 0 && compareTo(CLOSE_PORTAL) <= 0;
        }
    }

    Kind kind = Kind.STARTUP;

    /** Hashes of the portal's name and of the prepared statement's, as far as its kind has them. */
    long portal;

    long prepared;

    /** The SQL of a Query or a Parse. */
    @Nullable
    Statement statement;

    /** How many ReadyForQuery messages it has still to get. */
    int readies;

    /** For unfollowed requests: whether some come after the last of those, so that the next cannot be placed either. */
    boolean open;

    /** What the client sent for it, as far as nobody has taken that yet. */
    long bytes;

    /** Whether it is a Query or the first Execute of a portal, as far as nobody has taken that yet. */
    boolean call;

    @Nullable
    Request next;
}
