package dev.pghush.core.internal.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.internal.conversation.Request.Kind;
import dev.pghush.core.internal.sql.Dialect;
import dev.pghush.core.internal.sql.SqlLexer;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.internal.sql.StatementReader;
import dev.pghush.core.protocol.ClientEncoding;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/** Reads the client's messages, in whatever pieces they come, and tells a {@link Conversation} of each request. */
public final class RequestReader {
    private final ConversationMemory memory;
    private final Conversation conversation;
    private final boolean withLiterals;
    private Dialect dialect = Dialect.USUAL;
    private Charset charset = UTF_8;

    // The message at hand. Its body begins with a letter for Describe and Close, then has its names, and then its SQL.
    private @Nullable Kind kind;
    private boolean letterDue;
    private int namesDue;
    private long earlierName;
    private long name;
    private int nameLength;
    private @Nullable StatementReader reader;
    private boolean readerCharged;
    private @Nullable Statement statement;

    /** {@code withLiterals} asks for {@link Statement#asSent}. */
    public RequestReader(ConversationMemory memory, Conversation conversation, boolean withLiterals) {
        this.memory = memory;
        this.conversation = conversation;
        this.withLiterals = withLiterals;
    }

    /** Whether it must see the body of a message of this type. */
    public static boolean readsBody(byte type) {
        return switch (type) {
            case PgMessageType.QUERY_REQUEST,
                    PgMessageType.PARSE_REQUEST,
                    PgMessageType.BIND,
                    PgMessageType.DESCRIBE_REQUEST,
                    PgMessageType.EXECUTE_REQUEST,
                    PgMessageType.CLOSE_REQUEST -> true;
            default -> false;
        };
    }

    /** The client's encoding. */
    public Charset charset() {
        return charset;
    }

    /** The server has reported a parameter. */
    public void parameterChanged(String parameter, String value) {
        Dialect next = dialect;
        if (parameter.equals("client_encoding")) {
            charset = ClientEncoding.named(value);
            next = new Dialect(dialect.backslashEscapes(), value);
        } else if (parameter.equals("standard_conforming_strings")) {
            next = new Dialect(value.equals("off"), dialect.encoding());
        }
        dialect = next.equals(Dialect.USUAL) ? Dialect.USUAL : next;
    }

    /** A message begins. */
    public void begin(byte type) {
        kind = switch (type) {
            case PgMessageType.QUERY_REQUEST -> Kind.QUERY;
            case PgMessageType.PARSE_REQUEST -> Kind.PARSE;
            case PgMessageType.BIND -> Kind.BIND;
            case PgMessageType.DESCRIBE_REQUEST -> Kind.DESCRIBE_STATEMENT;
            case PgMessageType.EXECUTE_REQUEST -> Kind.EXECUTE;
            case PgMessageType.CLOSE_REQUEST -> Kind.CLOSE_STATEMENT;
            case PgMessageType.SYNC_REQUEST -> Kind.SYNC;
            case PgMessageType.FUNCTION_CALL_REQ -> Kind.FUNCTION_CALL;
            case PgMessageType.COPY_DONE, PgMessageType.COPY_FAIL -> Kind.COPY_END;
            default -> null;
        };
        letterDue = kind == Kind.DESCRIBE_STATEMENT || kind == Kind.CLOSE_STATEMENT;
        namesDue = kind == Kind.BIND ? 2 : kind != Kind.QUERY && readsBody(type) ? 1 : 0;
        earlierName = name = SqlLexer.EMPTY_NAME;
        nameLength = 0;
        if (kind == Kind.QUERY || kind == Kind.PARSE) {
            reader = memory.takeReader();
            reader.start(dialect, withLiterals);
        }
    }

    /** The next bytes of its body. */
    public void read(ByteBuf bytes, int index, int length) {
        int at = index;
        int end = index + length;
        while (at < end && namesDue > 0) {
            // The rest of a long name does not count.
            at = nameLength < SqlLexer.NAME_BYTES ? at : bytes.indexOf(at, end, (byte) 0);
            if (at < 0) {
                return;
            }
            readName(bytes.getByte(at++));
        }
        while (at < end && reader != null) {
            int size = Math.min(end - at, memory.piece.length);
            int nul = bytes.indexOf(at, at + size, (byte) 0);
            size = nul < 0 ? size : nul - at;
            bytes.getBytes(at, memory.piece, 0, size);
            reader.read(memory.piece, 0, size);
            at += size;
            if (nul >= 0) {
                statement = reader.finish(memory.statements, charset);
                release();
            }
        }
    }

    /** The read has ended within a message, so the reader of its SQL is this session's for a while. */
    public void pause() {
        if (reader != null && !readerCharged) {
            readerCharged = true;
            memory.budget.charge(StatementReader.HEAP_BYTES);
        }
    }

    /** Its last byte has come. */
    public void end(int wireBytes) {
        release();
        if (kind != null) {
            conversation.sent(
                    kind,
                    kind == Kind.BIND ? earlierName : name,
                    name,
                    kind == Kind.FUNCTION_CALL ? memory.functionCall : statement);
        }
        statement = null;
        conversation.sentBytes(wireBytes);
    }

    /** Lets go of the reader of the SQL. */
    public void release() {
        if (reader != null) {
            memory.budget.charge(readerCharged ? -StatementReader.HEAP_BYTES : 0);
            memory.giveBack(reader);
            reader = null;
            readerCharged = false;
        }
    }

    private void readName(byte next) {
        if (letterDue) {
            letterDue = false;
            kind = next != PgMessageType.PORTAL
                    ? kind
                    : kind == Kind.CLOSE_STATEMENT ? Kind.CLOSE_PORTAL : Kind.DESCRIBE_PORTAL;
        } else if (next != 0) {
            name = SqlLexer.addToName(name, next);
            nameLength++;
        } else if (--namesDue > 0) {
            earlierName = name;
            name = SqlLexer.EMPTY_NAME;
            nameLength = 0;
        }
    }
}
