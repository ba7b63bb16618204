package dev.pghush.core.internal.conversation;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.internal.sql.StatementCache;
import dev.pghush.core.internal.sql.StatementReader;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** What the conversations of one event loop share, so that a request allocates nothing. */
public final class ConversationMemory {
    private static final int MAX_SPARE_REQUESTS = 1024;

    final Budget budget;
    final StatementCache statements;

    /** Stands for every call of the fast path, by which drivers read large objects. */
    final Statement functionCall;

    /** Takes a message's bytes out of their buffer, a piece at a time. */
    final byte[] piece = new byte[2048];

    private final Deque<Request> spareRequests = new ArrayDeque<>();
    private @Nullable StatementReader spareReader;

    /** Makes that of one loop. */
    public ConversationMemory(Budget budget) {
        this.budget = budget;
        statements = new StatementCache(budget);
        functionCall = StatementReader.statementOf("(fast-path function call)", statements);
        statements.hold(functionCall);
    }

    Request takeRequest() {
        return spareRequests.isEmpty() ? new Request() : spareRequests.pop();
    }

    void giveBack(Request request) {
        request.statement = null;
        request.next = null;
        if (spareRequests.size() < MAX_SPARE_REQUESTS) {
            spareRequests.push(request);
        }
    }

    /** A session needs a reader only while it is within some SQL, so one is mostly enough for all. */
    StatementReader takeReader() {
        StatementReader reader = spareReader != null ? spareReader : new StatementReader();
        spareReader = null;
        return reader;
    }

    void giveBack(StatementReader reader) {
        spareReader = reader;
    }
}
