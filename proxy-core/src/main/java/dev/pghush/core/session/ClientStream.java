package dev.pghush.core.session;

import dev.pghush.core.protocol.FrameScanner;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/**
 * Relays what the client sends, unchanged. On the way it notes the latest SQL and whether an answer is still due. Both
 * are best effort, so neither may decide where a statement ends.
 */
final class ClientStream implements FrameScanner.Handler {
    private static final int SQL_BYTES = 512;

    private final FrameScanner scanner;
    private final ProxySession.Link link;

    /** The head of the latest Query, or of the latest Parse, whose SQL follows the statement's name. */
    private final byte[] latest = new byte[SQL_BYTES];

    private int latestLength;
    private int sqlStart;
    private boolean latestRuns;

    /** The ReadyForQuery messages still to come. The first one ends the start-up. */
    private int readiesDue = 1;

    private boolean unsynced;
    private boolean simple;
    private boolean terminated;

    ClientStream(ByteBufAllocator allocator, ProxySession.Link link) {
        this.scanner = new FrameScanner(allocator, this);
        this.link = link;
    }

    void scan(ByteBuf in) {
        scanner.scan(in);
    }

    void release() {
        scanner.release();
    }

    void ready() {
        readiesDue = Math.max(0, readiesDue - 1);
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

    @Override
    public int peek(byte type) {
        return type == PgMessageType.QUERY_REQUEST || type == PgMessageType.PARSE_REQUEST || type == PgMessageType.BIND
                ? SQL_BYTES
                : 0;
    }

    @Override
    public boolean begin(byte type, int wireBytes, ByteBuf head, int body, int seen) {
        switch (type) {
            case PgMessageType.QUERY_REQUEST -> {
                remember(head, body, seen, 0);
                simple = true;
                sync();
            }
            case PgMessageType.PARSE_REQUEST -> {
                remember(head, body, seen, head.bytesBefore(body, seen, (byte) 0) + 1);
                unsynced = true;
            }
            case PgMessageType.BIND -> {
                latestRuns = bindsLatest(head, body, seen);
                unsynced = true;
            }
            case PgMessageType.EXECUTE_REQUEST -> {
                simple = false;
                unsynced = true;
            }
            case PgMessageType.SYNC_REQUEST, PgMessageType.FUNCTION_CALL_REQ -> sync();
            case PgMessageType.COPY_DONE, PgMessageType.COPY_FAIL -> {
                // The server ignored any Sync between the Execute and the end of the COPY.
                if (!simple) {
                    readiesDue = 0;
                    unsynced = true;
                }
            }
            case PgMessageType.TERMINATE_REQUEST -> terminated = true;
            default -> {}
        }
        return true;
    }

    @Override
    public void end(byte type, int wireBytes) {}

    @Override
    public void emit(ByteBuf bytes) {
        link.toUpstream(bytes);
    }

    private void sync() {
        readiesDue++;
        unsynced = false;
    }

    private void remember(ByteBuf head, int body, int seen, int nameBytes) {
        head.getBytes(body, latest, 0, seen);
        latestLength = seen;
        sqlStart = nameBytes;
        latestRuns = true;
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
