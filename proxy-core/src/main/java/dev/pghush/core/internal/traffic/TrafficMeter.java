package dev.pghush.core.internal.traffic;

import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.conversation.Conversation;
import dev.pghush.core.internal.sql.SqlLexer;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.protocol.FrameScanner;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/**
 * Gives each message that the server sends one session to its owner, whom the conversation names as the message begins.
 * The bytes count when the message ends, as they do in the books.
 */
public final class TrafficMeter {
    /** A process ID and a channel's name. */
    private static final int CHANNEL_PEEK = Integer.BYTES + SqlLexer.NAME_BYTES + 1;

    private static final Pattern GENERATED =
            Pattern.compile("\\p{XDigit}{8}(?:[-_]?\\p{XDigit}{4}){3}[-_]?\\p{XDigit}{12}|\\d+");

    private static final Pattern SQLSTATE = Pattern.compile("[0-9A-Z]{5}");

    /** pgjdbc and poolers give the application's name by SET, in one of the session's first calls. */
    private static final int OPENING_CALLS = 3;

    private final TrafficTable table;
    private final TrafficSeries series;
    private final Conversation conversation;
    private final SessionView session;
    private final boolean replication;
    private final RowReader rowReader = new RowReader();

    // Whose session it is, once the start-up is over.
    private @Nullable SessionIdentity identified;
    private @Nullable SessionIdentity who;
    private long whoHash;
    private TrafficSeries.ByPart byPart;

    private int startupBytes;
    private @Nullable NamedTally startup;
    private int openingCalls;

    // The message at hand. It has no statement in the start-up, between statements, and when that is unknown.
    private Part part = Part.STARTUP;
    private boolean requested;
    private @Nullable Statement statement;
    private @Nullable StatementTally tally;
    private StatementTally.@Nullable Caller caller;
    private @Nullable ColumnCounts result;
    private int columns;
    private boolean readsRow;

    /** Its SQLSTATE, or its channel. */
    private String subject = "";

    // The call at hand: whether it has given no row and no error so far, and whether a command of it has said "0".
    private boolean rowless;
    private boolean foundNothing;

    /** Begins with a session's start-up. */
    public TrafficMeter(TrafficSeries series, Conversation conversation, SessionView session, boolean replication) {
        this.series = series;
        this.conversation = conversation;
        this.session = session;
        this.replication = replication;
        table = series.table;
        byPart = series.unnamed;
    }

    /** How much of a body it must see at {@link #begin}, beyond what the session looks at itself. */
    public static int peek(byte type) {
        return switch (type) {
            case PgMessageType.DATA_ROW_RESPONSE -> Short.BYTES;
            case PgMessageType.ROW_DESCRIPTION_RESPONSE -> Description.MAX_BYTES;
            case PgMessageType.ASYNCHRONOUS_NOTICE -> CHANNEL_PEEK;
            default -> 0;
        };
    }

    /** A message begins, and the conversation has not heard of it yet. */
    public void begin(byte type, int wireBytes, ByteBuf head, int body, int seen, Charset charset) {
        boolean nextRow = readsRow && type == PgMessageType.DATA_ROW_RESPONSE;
        if (!nextRow || (tally != null && tally.evicted)) {
            findOwner(type);
            result = null;
        }
        if (tally != null && wireBytes >= TrafficTable.LARGE_BYTES) {
            tally.expect(wireBytes);
        }
        readsRow = type == PgMessageType.DATA_ROW_RESPONSE && part != Part.STARTUP;
        if (readsRow) {
            columns = seen < Short.BYTES ? 0 : head.getUnsignedShort(body);
            result = result != null || tally == null ? result : tally.resultFor(columns);
            rowReader.beginRow();
            rowless = false;
        } else if (part == Part.NOTIFICATION) {
            String channel =
                    seen <= Integer.BYTES ? "" : head.toString(body + Integer.BYTES, seen - Integer.BYTES, charset);
            subject = GENERATED.matcher(channel.split("\0", 2)[0]).replaceAll("?");
        } else if (tally != null) {
            inStatement(tally, type, head, body, seen, charset);
        }
    }

    /** The message that has begun is an error with this SQLSTATE. */
    public void failed(String sqlState) {
        // A function can raise any code, but only of five digits and capitals.
        subject = SQLSTATE.matcher(sqlState).matches() ? sqlState : LabelSets.OTHER;
        series.failed(byPart, subject);
        rowless = false;
    }

    /** The rest of its body goes by. */
    public void read(ByteBuf bytes, int index, int length) {
        if (readsRow && result != null) {
            rowReader.read(bytes, index, length, result);
        }
    }

    /** Its last byte has come. */
    @SuppressWarnings("ReferenceEquality") // An identity is replaced, never changed.
    public void end(byte type, int wireBytes) {
        table.bytes += wireBytes;
        if (part == Part.STARTUP) {
            table.startupBytes += wireBytes;
            startupBytes += wireBytes;
            if (type == PgMessageType.READY_FOR_QUERY_RESPONSE) {
                endStartup();
            }
            return;
        }
        int values =
                readsRow ? Math.max(0, wireBytes - FrameScanner.HEADER - Short.BYTES - Integer.BYTES * columns) : 0;
        byPart.add(part, wireBytes - values);
        if (values > 0) {
            byPart.add(Part.VALUES, values);
        }
        if (tally != null && !tally.evicted) {
            count(tally, type, wireBytes, values);
        } else if (requested) {
            table.unlistedBytes += wireBytes;
        } else {
            table.betweenBytes += wireBytes;
        }
        if (part == Part.NOTIFICATION) {
            TrafficTable.count(table.channels, session.identity(), subject, wireBytes);
        } else if (type == PgMessageType.READY_FOR_QUERY_RESPONSE) {
            // An idle session must not keep alive what the table lets go. A new application name is reported just
            // before this.
            turnTo(null);
            if (identified != session.identity()) {
                identify();
            }
        }
    }

    /** The session is over. */
    public void close() {
        if (who == null && startupBytes > 0) {
            endStartup();
        }
    }

    @SuppressWarnings("ReferenceEquality") // The cache has one instance of a statement.
    private void findOwner(byte type) {
        part = conversation.startingUp() && who == null ? Part.STARTUP : Part.of(type);
        requested = part != Part.STARTUP && part != Part.NOTIFICATION && !replication && conversation.answering();
        Statement next = requested ? conversation.statement() : null;

        if (next != statement || (tally != null && tally.evicted)) {
            turnTo(next);
        }
        if (tally != null) {
            tally.requestBytes += conversation.takeRequestBytes();
            if (conversation.takeCall(type)) {
                tally.calls++;
                rowless = true;
                foundNothing = false;
                startup = ++openingCalls > OPENING_CALLS ? null : startup;
            }
        }
    }

    private void turnTo(@Nullable Statement next) {
        statement = next;
        tally = next == null || who == null ? null : table.tally(next, who, whoHash);
        caller = next == null || tally == null || next.tags().isEmpty() ? null : tally.caller(next.tags());
        result = null;
    }

    private void inStatement(StatementTally own, byte type, ByteBuf head, int body, int seen, Charset charset) {
        if (type == PgMessageType.ROW_DESCRIPTION_RESPONSE) {
            own.described(head, body, seen, charset);
        } else if (type == PgMessageType.COMMAND_COMPLETE_RESPONSE) {
            // The tag ends in the number of rows, and a NUL.
            foundNothing |= seen > 3 && head.getByte(body + seen - 2) == '0' && head.getByte(body + seen - 3) == ' ';
        }
        if (conversation.endsCall(type)) {
            own.emptyCalls += rowless && foundNothing && own.hasColumns() ? 1 : 0;
            rowless = false;
        }
    }

    private void count(StatementTally own, byte type, int wireBytes, int values) {
        if (wireBytes >= TrafficTable.LARGE_BYTES) {
            own.expect(-wireBytes);
        }
        table.statements.add(own, wireBytes);
        own.parts[part.ordinal()] += wireBytes - values;
        own.parts[Part.VALUES.ordinal()] += values;
        own.rows += readsRow || type == PgMessageType.COPY_DATA ? 1 : 0;
        if (part == Part.ERROR) {
            own.failed(subject, wireBytes);
        }
        if (caller != null) {
            caller.bytes += wireBytes;
        }
    }

    private void endStartup() {
        if (session.authenticated()) {
            SessionIdentity now = identify();
            startup = TrafficTable.count(table.startups, now, now.application(), startupBytes);
        } else {
            who = identified = session.identity();
        }
        byPart.add(Part.STARTUP, startupBytes);
    }

    private SessionIdentity identify() {
        identified = session.identity();
        SessionIdentity now = table.counted(identified);
        who = now;
        whoHash = Hash.add(TrafficTable.hash(now), now.application());
        byPart = series.of(now);
        if (startup != null) {
            startup.count--;
            startup.movedBytes += startupBytes;
            TrafficTable.count(table.startups, now, now.application(), startupBytes);
            startup = null;
        }
        return now;
    }
}
