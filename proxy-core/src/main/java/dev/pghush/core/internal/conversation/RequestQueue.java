package dev.pghush.core.internal.conversation;

import dev.pghush.core.internal.sql.Statement;
import org.jspecify.annotations.Nullable;

/** The requests of one session that wait for their answers, oldest first. A long queue is charged to the budget. */
final class RequestQueue {
    /** So many are part of a session's own weight. */
    private static final int FREE = 8;

    private static final int MAX_REQUESTS = 16 * 1024;

    private final ConversationMemory memory;
    private @Nullable Request first;
    private @Nullable Request last;
    private int size;

    RequestQueue(ConversationMemory memory) {
        this.memory = memory;
    }

    @Nullable
    Request first() {
        return first;
    }

    @Nullable
    Request last() {
        return last;
    }

    /** Whether there is memory for one more request with this statement. The first always has it. */
    boolean fits(@Nullable Statement statement) {
        int cost = (size < FREE ? 0 : Request.HEAP_BYTES) + memory.statements.costOfHolding(statement);
        return size == 0 || cost == 0 || (size < MAX_REQUESTS && memory.budget.allowsCharge(cost));
    }

    Request add(Request.Kind kind, @Nullable Statement statement) {
        Request request = memory.takeRequest();
        request.kind = kind;
        request.statement = statement;
        request.readies = 0;
        request.open = request.call = false;
        request.bytes = 0;
        memory.statements.hold(statement);
        memory.budget.charge(size++ < FREE ? 0 : Request.HEAP_BYTES);
        if (last == null) {
            first = request;
        } else {
            last.next = request;
        }
        last = request;
        return request;
    }

    /** Removes a request, which is the one behind {@code before}, or else the first. */
    void remove(@Nullable Request before, Request request) {
        if (before == null) {
            first = request.next;
        } else {
            before.next = request.next;
            before.bytes += request.bytes;
        }
        last = request.next == null ? before : last;
        memory.statements.release(request.statement);
        memory.budget.charge(--size < FREE ? 0 : -Request.HEAP_BYTES);
        memory.giveBack(request);
    }
}
