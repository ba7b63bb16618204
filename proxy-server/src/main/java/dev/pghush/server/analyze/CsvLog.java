package dev.pghush.server.analyze;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads csvlog. A CSV parser alone would never recover from a file that is cut within quotes, so this finds where each
 * record begins and ends, and lets the parser have one at a time.
 */
final class CsvLog {
    // The columns. Later versions add theirs at the end.
    private static final int TIME = 0;
    private static final int USER = 1;
    private static final int DATABASE = 2;
    private static final int CLIENT = 4;
    private static final int SESSION = 5;
    private static final int TRANSACTION = 9;
    private static final int LEVEL = 11;
    private static final int SQLSTATE = 12;
    private static final int MESSAGE = 13;
    private static final int DETAIL = 14;
    private static final int HINT = 15;
    private static final int QUERY = 16;
    private static final int CONTEXT = 18;
    private static final int STATEMENT = 19;
    private static final int LOCATION = 21;
    private static final int APPLICATION = 22;
    private static final int BACKEND_TYPE = 23;

    private final Columns row = new Columns(BACKEND_TYPE + 1);
    private final CsvRecords records = new CsvRecords(row, BACKEND_TYPE + 1);
    private final Timestamps timestamps = new Timestamps();
    private final ReadCounts counts;
    private final Consumer<Entry> reader;

    // The record that has not ended yet.
    private final StringBuilder record = new StringBuilder();
    private long firstLine;
    private int lines;
    private long bytes;
    private boolean inQuotes;

    CsvLog(ReadCounts counts, Consumer<Entry> reader) {
        this.counts = counts;
        this.reader = reader;
    }

    /** Takes a line if it begins a record or goes on with one, and returns whether it did. */
    boolean take(String line, long lineBytes) {
        if (begins(line)) {
            finish();
            firstLine = counts.lineNumber();
        } else if (lines == 0) {
            return false;
        }
        lines++;
        bytes += lineBytes;
        if (bytes > Entry.MAX_BYTES) {
            // Its quotes can no longer be counted, so it lasts until the next record begins.
            return true;
        }
        for (int at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) {
            inQuotes = !inQuotes;
        }
        if (inQuotes) {
            record.append(line).append('\n');
        } else {
            end(parse(lines == 1 ? line : record.append(line).toString()));
        }
        return true;
    }

    /** Gives up the record that has not ended. */
    void finish() {
        if (lines > 0) {
            end(null);
        }
    }

    private void end(@Nullable Entry entry) {
        if (bytes > Entry.MAX_BYTES) {
            counts.oversized++;
        } else if (entry == null) {
            counts.unread(firstLine, lines);
        } else {
            entry.bytes = bytes;
            reader.accept(entry);
        }
        record.setLength(0);
        lines = 0;
        bytes = 0;
        inQuotes = false;
    }

    /** A time, and then a user's name in quotes or none. Within a message, the quotes would be doubled. */
    private static boolean begins(String line) {
        int comma = line.indexOf(',');
        int end = comma >= 0 && comma <= Timestamps.MAX_LENGTH ? Timestamps.end(line, 0) : -1;
        return end > 0
                && (line.startsWith(",,,", end) || (line.startsWith(",\"", end) && !line.startsWith(",\"\"", end)));
    }

    private @Nullable Entry parse(String text) {
        Level level = records.parse(text) > APPLICATION ? Label.level(row.get(LEVEL)) : null;
        if (level == null) {
            return null;
        }
        Head head = new Head(
                timestamps.nanos(row.get(TIME), 0),
                row.get(USER),
                row.get(DATABASE),
                row.get(APPLICATION),
                withoutPort(row.get(CLIENT)),
                row.get(SESSION),
                row.get(TRANSACTION));
        Entry entry = new Entry(head, level, row.get(LEVEL));
        entry.set(Part.SQLSTATE, row.get(SQLSTATE));
        entry.set(Part.MESSAGE, row.get(MESSAGE));
        entry.set(Part.DETAIL, row.get(DETAIL));
        entry.set(Part.HINT, row.get(HINT));
        entry.set(Part.QUERY, row.get(QUERY));
        entry.set(Part.CONTEXT, row.get(CONTEXT));
        entry.set(Part.STATEMENT, row.get(STATEMENT));
        entry.set(Part.LOCATION, row.get(LOCATION));
        entry.writtenBy(row.get(BACKEND_TYPE));
        return entry;
    }

    private static String withoutPort(String client) {
        return client.substring(0, Math.max(0, client.lastIndexOf(':')));
    }
}
