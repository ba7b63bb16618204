package dev.pghush.server.analyze;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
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

    private final CsvReader.CsvReaderBuilder parsers = CsvReader.builder();
    private final CsvRecordHandler fields = CsvRecordHandler.of();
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
        int end = Timestamps.end(line, 0);
        return end > 0
                && (line.startsWith(",,,", end) || (line.startsWith(",\"", end) && !line.startsWith(",\"\"", end)));
    }

    private @Nullable Entry parse(String text) {
        CsvRecord row;
        try {
            row = parsers.ofSingleCsvRecord(fields, text);
        } catch (CsvParseException malformed) {
            return null;
        }
        Level level = row.getFieldCount() > APPLICATION ? Label.level(row.getField(LEVEL)) : null;
        if (level == null) {
            return null;
        }
        Head head = new Head(
                timestamps.nanos(row.getField(TIME), 0),
                row.getField(USER),
                row.getField(DATABASE),
                row.getField(APPLICATION),
                // The port follows a colon here, and stands in parentheses in a prefix.
                row.getField(CLIENT)
                        .substring(0, Math.max(0, row.getField(CLIENT).lastIndexOf(':'))),
                row.getField(SESSION),
                row.getField(TRANSACTION));
        Entry entry = new Entry(head, level, row.getField(LEVEL));
        entry.set(Part.SQLSTATE, row.getField(SQLSTATE));
        entry.set(Part.MESSAGE, row.getField(MESSAGE));
        entry.set(Part.DETAIL, row.getField(DETAIL));
        entry.set(Part.HINT, row.getField(HINT));
        entry.set(Part.QUERY, row.getField(QUERY));
        entry.set(Part.CONTEXT, row.getField(CONTEXT));
        entry.set(Part.STATEMENT, row.getField(STATEMENT));
        entry.set(Part.LOCATION, row.getField(LOCATION));
        entry.writtenBy(row.getFieldCount() > BACKEND_TYPE ? row.getField(BACKEND_TYPE) : "");
        return entry;
    }
}
