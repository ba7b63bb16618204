package dev.pghush.core.internal.conversation;

import dev.pghush.core.internal.conversation.Request.Kind;
import dev.pghush.core.internal.sql.SqlLexer;
import dev.pghush.core.internal.sql.Statement;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/**
 * Knows which request, and so which statement, the server is answering. The server answers in order, so the client's
 * requests form a queue that its answers consume. Two things break that order. After an error in the extended protocol the
 * server skips all up to the next Sync, and while it reads a COPY it ignores every Sync.
 *
 * <p>It only watches. When it runs out of memory it knows less, and the session goes on as ever.
 */
public final class Conversation {
    /** How much of an answer's body it must see: enough for the longest {@link CommandTag}. */
    public static final int TAG_BYTES = 20;

    private final RequestQueue queue;
    private final Backend backend;

    /** That of the request at hand, or else the latest. A Sync belongs to the statement before it. */
    private @Nullable Statement statement;

    private long statementNumber;
    /** What the client has sent that gets no answer of its own, such as the requests that an error makes the server skip. */
    private long unansweredBytes;

    private int readiesDue;
    private boolean inTransaction;

    /** Whether the client has sent extended messages that no Sync or Query follows. */
    private boolean unsynced;

    /** Whether an error in a request that is still under way would make the server skip the next. */
    private boolean skippable;

    private boolean skipping;
    private boolean copying;

    /** Whether a command of the request at hand has completed or failed. */
    private boolean answered;

    /** The Syncs that came in a COPY. If it fails before the server has read them, they are answered after all. */
    private int ignoredSyncs;

    /** Whether unfollowed requests may have changed what the names stand for. */
    private boolean namesInDoubt;

    /** Whether it has lost count of the answers. Nothing in the protocol would tell it when it is right again,
     * so from then on it expects one answer at most, and a drain need not wait for ever. */
    private boolean lostCount;

    /** Begins with the start-up, which the first ReadyForQuery ends. */
    public Conversation(ConversationMemory memory, boolean observingAtStart) {
        queue = new RequestQueue(memory);
        backend = new Backend(memory, observingAtStart);
        sent(Kind.STARTUP, 0, 0, null);
    }

    /** The statement that the server is at, or else the latest. It is null if that is not known. */
    public @Nullable Statement statement() {
        return lostCount ? null : statement;
    }

    /** Whether a request is open, so that what the server sends is its answer. */
    public boolean answering() {
        return queue.first() != null || lostCount;
    }

    /** The bytes that the client has sent for the request at hand, since this was last asked. */
    public long takeRequestBytes() {
        Request request = queue.first();
        long bytes = unansweredBytes + (request == null ? 0 : request.bytes);
        unansweredBytes = 0;
        if (request != null) {
            request.bytes = 0;
        }
        return bytes;
    }

    /**
     * Whether a message of this type begins the answer to a call: a Query or the first Execute of a portal. It says so once.
     * An error in a Parse or a Bind is a call too, since the server skips the Execute that it was for.
     */
    public boolean takeCall(byte type) {
        if (type == PgMessageType.ERROR_RESPONSE && (at(Kind.PARSE) || at(Kind.BIND))) {
            return true;
        }
        Request request = queue.first();
        if (request == null || !request.call) {
            return false;
        }
        request.call = false;
        return true;
    }

    /** Whether a message of this type ends the answer to a Query or an Execute. */
    public boolean endsCall(byte type) {
        return type == PgMessageType.READY_FOR_QUERY_RESPONSE
                ? at(Kind.QUERY)
                : type == PgMessageType.COMMAND_COMPLETE_RESPONSE && at(Kind.EXECUTE);
    }

    /** A number that changes whenever a command ends. */
    public long statementNumber() {
        return statementNumber;
    }

    /** What the session has set. */
    public SessionSettings settings() {
        return backend.settings;
    }

    /** Whether the first ReadyForQuery is still to come. */
    public boolean startingUp() {
        return at(Kind.STARTUP);
    }

    /** Whether the latest ReadyForQuery left a transaction open. */
    public boolean inTransaction() {
        return inTransaction;
    }

    /** Whether the client has asked for something that no ReadyForQuery has ended yet. */
    public boolean awaitsAnswer() {
        return readiesDue > 0 || unsynced;
    }

    /** Whether the server can reach its next ReadyForQuery without hearing more. */
    public boolean readyComing() {
        return readiesDue > 0 && !copying;
    }

    /** Whether the server has surely answered every request that could commit. */
    public boolean outcomeKnown() {
        return readiesDue == 0 && !lostCount;
    }

    /** Whether the server waits for the client's COPY data. */
    public boolean copying() {
        return copying;
    }

    /** Whether the server may be holding answers back until it gets a Flush or a Sync. */
    public boolean unsynced() {
        return unsynced;
    }

    /** A message of the server begins, other than an error. {@code seen} bytes of its body are at {@code body}. */
    public void answer(byte type, ByteBuf head, int body, int seen) {
        switch (type) {
            case PgMessageType.PARSE_COMPLETE_RESPONSE -> succeeded(at(Kind.PARSE));
            case PgMessageType.BIND_COMPLETE_RESPONSE -> succeeded(at(Kind.BIND));
            case PgMessageType.CLOSE_COMPLETE_RESPONSE -> succeeded(at(Kind.CLOSE_STATEMENT) || at(Kind.CLOSE_PORTAL));
            case PgMessageType.ROW_DESCRIPTION_RESPONSE, PgMessageType.NO_DATA_RESPONSE ->
                succeeded(at(Kind.DESCRIBE_STATEMENT) || at(Kind.DESCRIBE_PORTAL));
            case PgMessageType.PORTAL_SUSPENDED_RESPONSE -> {
                Request execute = queue.first();
                if (execute != null && at(Kind.EXECUTE)) {
                    backend.suspended(execute);
                    succeeded(true);
                }
            }
            case PgMessageType.COMMAND_COMPLETE_RESPONSE, PgMessageType.EMPTY_QUERY_RESPONSE -> {
                commandEnds();
                ignoredSyncs = 0;
                backend.completed(CommandTag.of(head, body, seen));
                succeeded(at(Kind.EXECUTE));
            }
            case PgMessageType.FUNCTION_CALL_RESPONSE -> answered = true;
            case PgMessageType.COPY_IN_RESPONSE -> copyBegins();
            case PgMessageType.READY_FOR_QUERY_RESPONSE -> ready(seen > 0 && head.getByte(body) != 'I');
            default -> {}
        }
    }

    /** The server has sent an error. */
    public void failed(String sqlState) {
        commandEnds();
        backend.failed(sqlState);
        Request request = queue.first();
        if (request == null || !request.kind.extended()) {
            return;
        }
        while (request != null && request.kind != Kind.SYNC && request.kind != Kind.UNFOLLOWED) {
            unansweredBytes += request.bytes;
            remove(null, request);
            request = queue.first();
        }
        skipping = request == null;
        unsynced |= skipping;
        begin();
    }

    /** Gives its memory back. What it says of the answers stays as it is. */
    public void release() {
        for (Request request; (request = queue.first()) != null; ) {
            queue.remove(null, request);
        }
        backend.release();
    }

    /** The client has sent the last byte of a request. The server acts on none sooner. */
    void sent(Kind kind, long portal, long prepared, @Nullable Statement sql) {
        if (copying && (kind == Kind.SYNC || kind == Kind.COPY_END)) {
            ignoredSyncs += kind == Kind.SYNC ? 1 : 0;
            copying = kind == Kind.SYNC;
            return;
        } else if ((skipping && kind != Kind.SYNC) || (kind == Kind.COPY_END && queue.first() == null)) {
            return;
        }
        skipping = false;
        Request last = queue.last();
        if (!lostCount && (!queue.fits(sql) || (last != null && last.open))) {
            sentUnfollowed(kind, prepared, sql);
        } else if (!lostCount || (last == null && kind.endsWithReady())) {
            Request request = queue.add(kind, sql);
            request.portal = portal;
            request.prepared = prepared;
            expectReadies(request, kind.endsWithReady() ? 1 : 0);
        }
        skippable = kind.extended() || (skippable && kind != Kind.SYNC && last != null);
        unsynced = kind.needsSync() || (unsynced && !kind.endsWithReady());
        if (last == null) {
            begin();
        }
    }

    /** The message that the client has just sent had so many bytes. COPY data and a Flush go with the request before them. */
    void sentBytes(int wireBytes) {
        Request last = queue.last();
        if (last != null) {
            last.bytes += wireBytes;
        } else {
            unansweredBytes += wireBytes;
        }
    }

    private void sentUnfollowed(Kind kind, long prepared, @Nullable Statement sql) {
        if (kind == Kind.COPY_END || (skippable && kind.endsWithReady() && kind != Kind.SYNC)) {
            // The server may ignore some of the Syncs, or skip this Query.
            loseCount();
            return;
        }
        Request last = queue.last();
        Request rest = last != null && last.kind == Kind.UNFOLLOWED ? last : queue.add(Kind.UNFOLLOWED, null);
        expectReadies(rest, kind.endsWithReady() ? 1 : 0);
        rest.open = !kind.endsWithReady();
        namesInDoubt |= (kind == Kind.PARSE && prepared != SqlLexer.EMPTY_NAME)
                || (sql != null && !sql.commands().isEmpty());
    }

    private void expectReadies(Request request, int count) {
        request.readies += count;
        readiesDue += count;
    }

    private void succeeded(boolean expected) {
        Request request = queue.first();
        if (expected && request != null) {
            ignoredSyncs = 0;
            backend.succeeded(request);
            remove(null, request);
            begin();
        }
    }

    private void commandEnds() {
        statementNumber++;
        copying = false;
        answered = true;
    }

    /** Takes out the Syncs that the server will ignore, up to the end of the COPY if the client has sent that already. */
    private void copyBegins() {
        Request copy = queue.first();
        if (copy == null) {
            return;
        }
        for (; copy.next != null && copy.next.kind == Kind.SYNC; ignoredSyncs++) {
            remove(copy, copy.next);
        }
        copying = copy.next == null || copy.next.kind != Kind.COPY_END;
        if (isUnfollowed(copy) || isUnfollowed(copy.next)) {
            loseCount();
        } else if (copy.next != null && !copying) {
            remove(copy, copy.next);
        }
        unsynced |= copy.next == null && at(Kind.EXECUTE);
    }

    private void ready(boolean leavesTransactionOpen) {
        statementNumber++;
        inTransaction = leavesTransactionOpen;
        if (ignoredSyncs > 0 && at(Kind.UNFOLLOWED)) {
            loseCount();
        } else if (ignoredSyncs > 0 && !answered && !at(Kind.SYNC) && !lostCount) {
            // No other answer begins with ReadyForQuery, so this is that of a Sync in a COPY which failed.
            ignoredSyncs--;
            return;
        }
        backend.ready(inTransaction);
        unsynced &= !skipping;
        skipping = copying = answered = false;
        // A real server has answered all before the first request that ends so.
        for (Request request = queue.first(); request != null && readiesDue > 0; request = queue.first()) {
            boolean ends = request.readies > 0;
            expectReadies(request, ends ? -1 : 0);
            if (request.readies == 0 && !request.open) {
                remove(null, request);
            }
            if (ends) {
                break;
            }
        }
        begin();
    }

    /** Turns to the oldest request that is left. */
    private void begin() {
        Request request = queue.first();
        for (; request != null && request.kind == Kind.COPY_END; request = queue.first()) {
            // Outside a COPY, the server ignores it.
            remove(null, request);
        }
        if (request == null) {
            namesInDoubt = false;
            return;
        }
        answered = false;
        Statement own = backend.begins(request);
        // Drivers close portals that ended with their transaction, and statements that they failed to prepare.
        boolean closesNothing =
                own == null && (request.kind == Kind.CLOSE_PORTAL || request.kind == Kind.CLOSE_STATEMENT);
        statement = request.kind == Kind.SYNC || closesNothing ? statement : own;
    }

    private void remove(@Nullable Request before, Request request) {
        if (namesInDoubt && isUnfollowed(request)) {
            backend.forgetNames();
        }
        readiesDue -= request.readies;
        queue.remove(before, request);
    }

    private void loseCount() {
        lostCount = true;
        for (Request request; (request = queue.first()) != null; ) {
            remove(null, request);
        }
    }

    private boolean at(Kind kind) {
        Request request = queue.first();
        return request != null && request.kind == kind;
    }

    private static boolean isUnfollowed(@Nullable Request request) {
        return request != null && request.kind == Kind.UNFOLLOWED;
    }
}
