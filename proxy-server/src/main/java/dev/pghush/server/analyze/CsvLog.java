package dev.pghush.server.analyze;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.StringArrayHandler;
import java.io.Reader;
import java.util.Collections;
import java.util.Iterator;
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

    private static final String[] NO_ROW = {};

    private final Timestamps timestamps = new Timestamps();
    private final ReadCounts counts;
    private final Consumer<Entry> reader;

    // The record that has not ended yet.
    private final StringBuilder record = new StringBuilder();
    private @Nullable Line first;
    private int lines;
    private long bytes;
    private boolean inQuotes;

    // One parser reads record after record from that buffer. Making one for each took 30% of the reading thread's time.
    private int parsed;
    private final Reader input = new Reader() {
        @Override
        public int read(char[] into, int offset, int length) {
            int count = Math.min(length, record.length() - parsed);
            record.getChars(parsed, parsed + count, into, offset);
            parsed += count;
            return count == 0 ? -1 : count;
        }

        @Override
        public void close() {}
    };
    private Iterator<String[]> parser = Collections.emptyIterator();

    CsvLog(ReadCounts counts, Consumer<Entry> reader) {
        this.counts = counts;
        this.reader = reader;
    }

    /** Takes a line if it begins a record or goes on with one, and returns whether it did. */
    boolean take(Line next) {
        String line = next.text;
        if (begins(line)) {
            finish();
            first = next;
        } else if (first == null || !first.writer.equals(next.writer)) {
            return false;
        }
        lines++;
        bytes += next.bytes;
        if (bytes > Entry.MAX_BYTES) {
            // Its quotes can no longer be counted, so it lasts until the next record begins.
            return true;
        }
        for (int at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) {
            inQuotes = !inQuotes;
        }
        record.append(line).append('\n');
        if (!inQuotes) {
            String[] row = row();
            if (row.length == 0) {
                // The parser may still hold the rest of a malformed record.
                parser = CsvReader.builder()
                        .allowExtraFields(true)
                        .allowMissingFields(true)
                        .build(StringArrayHandler.of(), input)
                        .iterator();
                row = row();
            }
            end(entry(row));
        }
        return true;
    }

    /** Whether a record that has no wrapper has begun and not ended. */
    boolean withinPlainRecord() {
        return first != null && first.wrapper == Wrapper.NONE;
    }

    /** Gives up the record that has not ended. */
    void finish() {
        if (lines > 0) {
            end(null);
        }
    }

    private void end(@Nullable Entry entry) {
        if (bytes > Entry.MAX_BYTES) {
            counts.oversized(bytes);
        } else if (entry != null) {
            entry.bytes = bytes;
            reader.accept(entry);
        } else if (first != null) {
            counts.unread(first, lines, bytes, ReadCounts.Cause.PIECE);
        }
        first = null;
        record.setLength(0);
        lines = 0;
        bytes = 0;
        inQuotes = false;
    }

    /** A time, and then a user's name in quotes or none. Within a message, the quotes would be doubled. */
    static boolean begins(String line) {
        int end = Timestamps.end(line, 0);
        return end > 0
                && (line.startsWith(",,,", end) || (line.startsWith(",\"", end) && !line.startsWith(",\"\"", end)));
    }

    /** The columns of the record, or none if the parser did not take it as one whole row. */
    private String[] row() {
        parsed = 0;
        try {
            String[] row = parser.hasNext() ? parser.next() : NO_ROW;
            return parsed < record.length() || row.length <= APPLICATION ? NO_ROW : row;
        } catch (CsvParseException malformed) {
            return NO_ROW;
        }
    }

    private @Nullable Entry entry(String[] row) {
        Level level = row.length == 0 ? null : Label.level(row[LEVEL]);
        if (level == null) {
            return null;
        }
        EntryHeader head = new EntryHeader(
                timestamps.nanos(row[TIME], 0),
                row[USER],
                row[DATABASE],
                row[APPLICATION],
                withoutPort(row[CLIENT]),
                row[SESSION],
                row[TRANSACTION]);
        Entry entry = new Entry(head, level, row[LEVEL]);
        entry.set(EntryPart.SQLSTATE, row[SQLSTATE]);
        entry.set(EntryPart.MESSAGE, row[MESSAGE]);
        entry.set(EntryPart.DETAIL, row[DETAIL]);
        entry.set(EntryPart.HINT, row[HINT]);
        entry.set(EntryPart.QUERY, row[QUERY]);
        entry.set(EntryPart.CONTEXT, row[CONTEXT]);
        entry.set(EntryPart.STATEMENT, row[STATEMENT]);
        entry.set(EntryPart.LOCATION, row[LOCATION]);
        entry.writtenBy(row.length > BACKEND_TYPE ? row[BACKEND_TYPE] : "");
        return entry;
    }

    static String withoutPort(String client) {
        return client.substring(0, Math.max(0, client.lastIndexOf(':')));
    }
}
