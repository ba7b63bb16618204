package dev.pghush.server.analyze;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.RecordType;
import java.io.Reader;
import java.util.Iterator;

/** Has FastCSV parse one record at a time. Making a parser costs much, so one is kept until a record goes wrong. */
final class CsvRecords {
    private final Columns row;
    private final int columns;
    private final Feed feed = new Feed();
    private Iterator<Columns> parser = newParser();
    private int count;

    /** The first so many columns of each record go into {@code row}. */
    CsvRecords(Columns row, int columns) {
        this.row = row;
        this.columns = columns;
    }

    /** Parses a record without its line's end, and returns how many columns it has, or 0 if it is malformed. */
    int parse(String record) {
        // The parser may have stopped early in an earlier record, and still hold its rest. A new one has no such past.
        for (int tries = 0; tries < 2; tries++) {
            if (parses(record)) {
                return count;
            }
        }
        return 0;
    }

    /** Whether the parser took the record and wanted no more. If not, it is replaced. */
    private boolean parses(String record) {
        feed.text = record;
        feed.at = 0;
        try {
            if (parser.hasNext() && feed.at == record.length() + 1) {
                parser.next();
                return true;
            }
        } catch (CsvParseException malformed) {
            // It is replaced below.
        }
        parser = newParser();
        return false;
    }

    private Iterator<Columns> newParser() {
        return CsvReader.builder()
                .allowExtraFields(true)
                .allowMissingFields(true)
                .build(new Fields(), feed)
                .iterator();
    }

    /** Gives the record and a line's end, and then ends. Each read beyond that moves {@code at} on too. */
    private static final class Feed extends Reader {
        String text = "";
        int at;

        @Override
        public int read(char[] buffer, int start, int room) {
            if (at > text.length()) {
                at++;
                return -1;
            }
            int length = Math.min(room, text.length() - at);
            text.getChars(at, at + length, buffer, start);
            if (length < room) {
                buffer[start + length++] = '\n';
            }
            at += length;
            return length;
        }

        @Override
        public void close() {}
    }

    /** Takes a record's fields from the parser into {@link #row}. */
    private final class Fields extends CsvCallbackHandler<Columns> {
        @Override
        protected void beginRecord(long line) {
            row.clear();
            count = 0;
        }

        @Override
        protected void addField(char[] buffer, int start, int length, boolean quoted) {
            if (count < columns && length > 0) {
                row.set(count, buffer, start, length);
            }
            count++;
        }

        @Override
        protected Columns buildRecord() {
            return row;
        }

        @Override
        protected int getFieldCount() {
            return count;
        }

        @Override
        protected RecordType getRecordType() {
            return RecordType.DATA;
        }

        @Override
        protected void setComment(char[] buffer, int start, int length) {}

        @Override
        protected void setEmpty() {}
    }
}
