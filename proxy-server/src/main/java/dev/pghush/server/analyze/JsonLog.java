package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads jsonlog, which has an object on each line and leaves empty keys out. */
final class JsonLog {
    /** The keys that are read. The values of all others are skipped. */
    private enum Key {
        ERROR_SEVERITY,
        TIMESTAMP,
        USER,
        DBNAME,
        APPLICATION_NAME,
        REMOTE_HOST,
        SESSION_ID,
        VXID,
        MESSAGE,
        DETAIL,
        HINT,
        INTERNAL_QUERY,
        CONTEXT,
        STATEMENT,
        FUNC_NAME,
        FILE_NAME,
        FILE_LINE_NUM,
        BACKEND_TYPE,
        STATE_CODE
    }

    private static final Map<String, Key> KEYS =
            Stream.of(Key.values()).collect(toMap(key -> key.name().toLowerCase(Locale.ROOT), key -> key));

    private final JsonFactory parsers = new JsonFactory();
    private final Timestamps timestamps = new Timestamps();
    private final String[] values = new String[KEYS.size()];
    private final ReadCounts counts;
    private final Consumer<Entry> reader;

    JsonLog(ReadCounts counts, Consumer<Entry> reader) {
        this.counts = counts;
        this.reader = reader;
    }

    /** Takes a line, and returns whether it is an entry. */
    boolean take(String line, long bytes) {
        if (!line.startsWith("{")) {
            return false;
        } else if (bytes > Entry.MAX_BYTES) {
            counts.oversized++;
            return true;
        }
        Entry entry = parse(line) ? entry() : null;
        if (entry != null) {
            entry.bytes = bytes;
            reader.accept(entry);
        }
        return entry != null;
    }

    private boolean parse(String line) {
        Arrays.fill(values, "");
        try (JsonParser parser = parsers.createParser(line.getBytes(UTF_8))) {
            parser.nextToken();
            for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                JsonToken value = parser.nextToken();
                parser.skipChildren();
                Key key = KEYS.get(name);
                if (key != null && (value == JsonToken.VALUE_STRING || value == JsonToken.VALUE_NUMBER_INT)) {
                    values[key.ordinal()] = parser.getText();
                }
            }
            return true;
        } catch (IOException malformed) {
            return false;
        }
    }

    private @Nullable Entry entry() {
        Level level = Label.level(text(Key.ERROR_SEVERITY));
        if (level == null) {
            return null;
        }
        EntryHeader head = new EntryHeader(
                timestamps.nanos(text(Key.TIMESTAMP), 0),
                text(Key.USER),
                text(Key.DBNAME),
                text(Key.APPLICATION_NAME),
                text(Key.REMOTE_HOST),
                text(Key.SESSION_ID),
                text(Key.VXID));
        Entry entry = new Entry(head, level, text(Key.ERROR_SEVERITY));
        entry.set(Part.SQLSTATE, text(Key.STATE_CODE).isEmpty() ? "00000" : text(Key.STATE_CODE));
        entry.set(Part.MESSAGE, text(Key.MESSAGE));
        entry.set(Part.DETAIL, text(Key.DETAIL));
        entry.set(Part.HINT, text(Key.HINT));
        entry.set(Part.QUERY, text(Key.INTERNAL_QUERY));
        entry.set(Part.CONTEXT, text(Key.CONTEXT));
        entry.set(Part.STATEMENT, text(Key.STATEMENT));
        if (!text(Key.FILE_NAME).isEmpty()) {
            entry.set(Part.LOCATION, text(Key.FUNC_NAME) + ", " + text(Key.FILE_NAME) + ":" + text(Key.FILE_LINE_NUM));
        }
        entry.writtenBy(text(Key.BACKEND_TYPE));
        return entry;
    }

    private String text(Key key) {
        return values[key.ordinal()];
    }
}
