package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.pghush.core.policy.Hash;
import dev.pghush.core.protocol.BackendMessages;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/**
 * Relays what the client sends, unchanged. On the way it notes the latest SQL and whether an answer is still due. Both
 * are best effort, so neither may decide where a statement ends.
 */
final class ClientStream implements FrameScanner.Handler {
    private static final int SQL_BYTES = 512;

    /** Well short of the head, whose end moves with the length of the values in it. */
    private static final int HASHED_BYTES = 256;

    /** How far into a query a command for {@link ModeSwitch} is seen. */
    private static final int SEARCHED_BYTES = 8 * 1024;

    private final LoopContext context;
    private final ModeSwitch mode;
    private final @Nullable SampledMute sample;
    private final FrameScanner scanner;
    private final Session.Link link;

    /** The head of the latest Query, or of the latest Parse, whose SQL follows the statement's name. */
    private final byte[] latest = new byte[SQL_BYTES];

    private int latestLength;
    private int sqlStart;
    private boolean latestRuns;

    /** What {@link #statementHash} gives, or 0 until it is asked for. */
    private long sqlHash;

    /** The ReadyForQuery messages still to come. The first one ends the start-up. */
    private int readiesDue = 1;

    /** The Syncs since the latest Query or Execute. If that began a COPY, the server ignores them. */
    private int syncsSinceCommand;

    // After an error in the extended protocol, the server skips all up to the next Sync, Queries too.
    private boolean inExtended;
    private int skippableQueries;
    private boolean skipping;

    private boolean unsynced;
    private boolean simple;
    private boolean copying;
    private boolean terminated;

    ClientStream(LoopContext context, Session.Link link, ModeSwitch mode, @Nullable SampledMute sample) {
        this.sample = sample;
        this.context = context;
        this.mode = mode;
        this.scanner = new FrameScanner(context.loop.allocator, this);
        this.link = link;
    }

    void scan(ByteBuf in) {
        try {
            scanner.scan(in);
        } catch (ProtocolException e) {
            // The server reads nothing behind a Terminate.
            if (!terminated) {
                throw e;
            }
        }
    }

    void release() {
        scanner.release();
    }

    void ready() {
        readiesDue = Math.max(0, readiesDue - 1);
        skipping = false;
        if (readiesDue == 0) {
            skippableQueries = 0;
            inExtended = unsynced;
        }
    }

    /** If the error was a Query's own, the count is too low until that Query's ReadyForQuery, which comes at once. */
    void failed() {
        readiesDue = Math.max(0, readiesDue - skippableQueries);
        skippableQueries = 0;
        skipping = inExtended && readiesDue == 0;
    }

    /** Notes whether the server is reading a COPY. */
    void copying(boolean now) {
        copying = now;
    }

    /** Whether a ReadyForQuery is still to come. */
    boolean readyDue() {
        return readiesDue > 0;
    }

    /** Whether the server can reach its next ReadyForQuery without hearing more. */
    boolean readyComing() {
        return readiesDue > 0 && !copying;
    }

    /** Sends in the client's name what makes the server give all its answers and leave, unless it is within a frame. */
    void sayGoodbye(String reason) {
        if (scanner.withinFrame() || terminated) {
            return;
        }
        if (copying) {
            scan(BackendMessages.frame(PgMessageType.COPY_FAIL, (reason + "\0").getBytes(US_ASCII)));
        }
        if (unsynced) {
            scan(BackendMessages.frame(PgMessageType.FLUSH_REQ, new byte[0]));
        }
        scan(BackendMessages.frame(PgMessageType.TERMINATE_REQUEST, new byte[0]));
    }

    boolean terminated() {
        return terminated;
    }

    boolean awaitsAnswer() {
        return readiesDue > 0 || unsynced || scanner.withinFrame();
    }

    @Nullable
    String statement(Charset charset) {
        int end = sqlStart;
        while (end < latestLength && latest[end] != 0) {
            end++;
        }
        return latestRuns && end > sqlStart ? new String(latest, sqlStart, end - sqlStart, charset) : null;
    }

    /** Whether {@link #statement} is only the start of the SQL. */
    boolean statementCut() {
        return latestRuns
                && IntStream.range(sqlStart, latestLength).noneMatch(at -> latest[at] == 0)
                && latestLength == SQL_BYTES;
    }

    long statementHash() {
        if (sqlHash == 0) {
            sqlHash = Hash.EMPTY;
            boolean inString = false;
            for (int at = sqlStart, hashed = 0; at < latestLength && latest[at] != 0 && hashed < HASHED_BYTES; at++) {
                inString ^= latest[at] == '\'';
                if (!inString && (latest[at] < '0' || latest[at] > '9')) {
                    sqlHash = Hash.add(sqlHash, latest[at]);
                    hashed++;
                }
            }
        }
        return latestRuns ? sqlHash : 0;
    }

    @Override
    public int peek(byte type) {
        return switch (type) {
            case PgMessageType.QUERY_REQUEST, PgMessageType.PARSE_REQUEST -> SEARCHED_BYTES;
            case PgMessageType.BIND -> SQL_BYTES;
            default -> 0;
        };
    }

    @Override
    public int peekAcrossReads(int wanted) {
        return context.loop.keepable(wanted);
    }

    @Override
    public boolean begin(byte type, int wireBytes, ByteBuf head, int body, int seen) {
        if (sample != null && (type == PgMessageType.QUERY_REQUEST || type == PgMessageType.PARSE_REQUEST)) {
            sample.sends(head, body, body + seen);
        }
        int kept = Math.min(seen, SQL_BYTES);
        switch (type) {
            case PgMessageType.QUERY_REQUEST -> {
                remember(head, body, kept, 0);
                mode.query(head, body, body + seen, readiesDue);
            }
            case PgMessageType.PARSE_REQUEST -> {
                remember(head, body, kept, head.bytesBefore(body, kept, (byte) 0) + 1);
                mode.parse(head, body, body + seen);
            }
            case PgMessageType.BIND -> {
                latestRuns = bindsLatest(head, body, seen);
                mode.bind(head, body, body + seen);
            }
            default -> {}
        }
        return true;
    }

    /** The server acts on a message only once it has all of it. */
    @Override
    public void end(byte type, int wireBytes) {
        switch (type) {
            case PgMessageType.QUERY_REQUEST, PgMessageType.FUNCTION_CALL_REQ -> {
                if (!skipping) {
                    skippableQueries += inExtended ? 1 : 0;
                    command(true);
                    sync();
                }
            }
            case PgMessageType.EXECUTE_REQUEST -> {
                command(false);
                mode.execute(readiesDue);
                unsynced = inExtended = true;
            }
            case PgMessageType.PARSE_REQUEST, PgMessageType.BIND -> unsynced = inExtended = true;
            case PgMessageType.SYNC_REQUEST -> {
                syncsSinceCommand++;
                inExtended = skipping = false;
                sync();
            }
            case PgMessageType.COPY_DONE, PgMessageType.COPY_FAIL -> {
                // A COPY that failed at once has had these answered after all, which leaves the count too low for a
                // while.
                readiesDue = Math.max(0, readiesDue - syncsSinceCommand);
                syncsSinceCommand = 0;
                unsynced = !simple;
                copying = false;
            }
            case PgMessageType.TERMINATE_REQUEST -> terminated = true;
            default -> {}
        }
    }

    @Override
    public void emit(ByteBuf bytes) {
        link.toUpstream(bytes);
    }

    private void command(boolean inSimpleProtocol) {
        simple = inSimpleProtocol;
        syncsSinceCommand = 0;
    }

    private void sync() {
        mode.endOfClientsBatch();
        readiesDue++;
        unsynced = false;
    }

    private void remember(ByteBuf head, int body, int seen, int nameBytes) {
        head.getBytes(body, latest, 0, seen);
        latestLength = seen;
        sqlStart = nameBytes;
        latestRuns = true;
        sqlHash = 0;
    }

    private boolean bindsLatest(ByteBuf head, int body, int seen) {
        int name = head.bytesBefore(body, seen, (byte) 0) + 1;
        boolean same = sqlStart > 0 && name + sqlStart <= seen;
        for (int i = 0; same && i < sqlStart; i++) {
            same = head.getByte(body + name + i) == latest[i];
        }
        return same;
    }
}
