package dev.pghush.server.analyze;

import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.pghush.server.analyze.JsonRecords.Key;
import dev.pghush.server.analyze.JsonRecords.Members;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads JSON records. One is an entry, as in jsonlog and in CloudNativePG's log, or else a wrapper around a server's line. */
final class JsonLog {
    /** AlloyDB puts the place in its source ahead of a message. */
    private static final Pattern ALLOYDB_PLACE = Pattern.compile("(?<=\\p{Lu}): *+\\[\\w++\\.\\w++:\\d++] *+");

    private final JsonRecords records = new JsonRecords();
    private final Timestamps timestamps = new Timestamps();
    private final WrapperTimes times;
    private final ReadCounts counts;
    private final Consumer<Entry> entries;
    private final BiConsumer<Line, Line> lines;

    /** {@code lines} gets each line that was in a wrapper, behind the line that held it. */
    JsonLog(WrapperTimes times, ReadCounts counts, Consumer<Entry> entries, BiConsumer<Line, Line> lines) {
        this.times = times;
        this.counts = counts;
        this.entries = entries;
        this.lines = lines;
    }

    /** Reads a file that is not one record a line. */
    void read(InputStream in) throws IOException {
        long start = counts.bytes;
        long size = records.read(in, (record, end) -> take(record, counts.line("{", start + end - counts.bytes)));
        counts.bytes = start + size;
    }

    /** Takes a line, and returns whether it is JSON. */
    boolean take(Line line) {
        if (line.bytes > Entry.MAX_BYTES) {
            counts.oversized(line.bytes);
            return true;
        }
        List<Members> found = new ArrayList<>(1);
        try {
            records.read(line.text, (record, end) -> found.add(record));
        } catch (StreamConstraintsException e) {
            throw new UncheckedIOException(e);
        } catch (IOException malformed) {
            return false;
        }
        found.forEach(record -> take(record, line.with(line.text, line.bytes / found.size())));
        return true;
    }

    private void take(Members record, Line outer) {
        Level level = Label.level(record.get(Key.SEVERITY));
        if (level != null) {
            if (record.get(Key.POD_TEXT).equals("record")) {
                outer.unwrap(Wrapper.CLOUD_NATIVE_PG, Timestamps.NONE, "", "");
            }
            counts.understood(outer);
            entries.accept(entry(record, level, outer));
            return;
        }
        Line inner = unwrapped(record, outer);
        if (inner == null) {
            counts.unread(outer, 1, outer.bytes, ReadCounts.Cause.JSON);
        } else {
            lines.accept(outer, inner);
        }
    }

    private @Nullable Line unwrapped(Members record, Line outer) {
        if (record.has(Key.DOCKER_TEXT)) {
            String text = record.get(Key.DOCKER_TEXT);
            boolean ended = text.endsWith("\n");
            Line line = line(Wrapper.DOCKER, ended ? text.substring(0, text.length() - 1) : text, record, outer);
            // Docker cuts a line at 16 KiB. A collector that copies its format may drop the ends of all lines.
            line.partial = !ended && text.length() >= 4096;
            return line;
        } else if (record.has(Key.JOURNAL_TEXT)) {
            Line line = line(Wrapper.JOURNAL, record.get(Key.JOURNAL_TEXT), record, outer);
            line.partial = record.get(Key.JOURNAL_PARTIAL).equals("true");
            return line;
        } else if (record.has(Key.JOURNAL_CURSOR)) {
            counts.losses.add("journalctl has left out messages of more than 4 kB; run it again with --all");
        } else if (record.has(Key.GOOGLE_TEXT)) {
            String text = record.get(Key.GOOGLE_TEXT);
            boolean alloy = record.get(Key.PROGRAM).contains("alloydb");
            return line(
                    Wrapper.GOOGLE,
                    withTabs(alloy ? ALLOYDB_PLACE.matcher(text).replaceFirst(":  ") : text),
                    record,
                    outer);
        } else if (record.has(Key.GOOGLE_JSON)) {
            return line(Wrapper.GOOGLE, record.get(Key.GOOGLE_JSON), record, outer);
        } else if (record.has(Key.AZURE_LEVEL)) {
            return line(Wrapper.AZURE, withTabs(azureText(record)), record, outer);
        } else if (record.has(Key.POD_TEXT) && (record.has(Key.POD) || record.has(Key.PROGRAM))) {
            Line line = outer.with(record.get(Key.POD_TEXT), outer.bytes);
            line.unwrap(Wrapper.CLOUD_NATIVE_PG, Timestamps.NONE, "logger " + record.get(Key.PROGRAM), "");
            return line;
        } else if (record.has(Key.MESSAGE) && record.has(Key.TIME)) {
            return line(Wrapper.CLOUDWATCH, record.get(Key.MESSAGE), record, outer);
        }
        return null;
    }

    private Line line(Wrapper wrapper, String text, Members record, Line outer) {
        Line line = outer.with(text, outer.bytes);
        line.unwrap(
                wrapper,
                times.nanos(record.get(Key.TIME)),
                record.get(Key.PROGRAM),
                record.get(Key.WRITER) + record.get(Key.PROCESS));
        line.sqlState = record.get(Key.SQLSTATE);
        return line;
    }

    /** Azure has an entry's first line in the message, or only its text, and the other parts in members of their own. */
    private static String azureText(Members record) {
        String message = record.get(Key.MESSAGE);
        Label.Found found = record.has(Key.AZURE_PREFIX) ? null : Label.first(message);
        String prefix = found == null ? record.get(Key.AZURE_PREFIX) : message.substring(0, found.start());
        StringBuilder text = new StringBuilder(found == null ? prefix + record.get(Key.AZURE_LEVEL) + ":  " : "");
        text.append(message);
        for (Key part : List.of(Key.DETAIL, Key.HINT, Key.CONTEXT, Key.STATEMENT)) {
            if (!record.get(part).isEmpty()) {
                text.append('\n').append(prefix).append(part).append(":  ").append(record.get(part));
            }
        }
        return text.toString();
    }

    /** Google and Azure keep the lines of a part together, and may drop the tabs ahead of them. */
    private static String withTabs(String text) {
        Label.Found first = text.indexOf('\n') < 0 ? null : Label.first(text);
        if (first == null) {
            return text;
        }
        String[] parts = text.split("\n", 0);
        for (int i = 1; i < parts.length; i++) {
            Label.Found found = Label.first(parts[i]);
            boolean labelled = found != null && (found.start() == 0) == (first.start() == 0);
            parts[i] = labelled || parts[i].startsWith("\t") ? parts[i] : "\t" + parts[i];
        }
        return String.join("\n", parts);
    }

    private Entry entry(Members record, Level level, Line line) {
        long time = timestamps.nanos(record.get(Key.TIME), 0);
        EntryHeader head = new EntryHeader(
                time == Timestamps.NONE ? line.time : time,
                record.get(Key.USER),
                record.get(Key.DATABASE),
                record.get(Key.APPLICATION),
                record.has(Key.HOST) ? record.get(Key.HOST) : CsvLog.withoutPort(record.get(Key.HOST_AND_PORT)),
                record.get(Key.SESSION),
                record.get(Key.TRANSACTION));
        Entry entry = new Entry(head, level, record.get(Key.SEVERITY));
        entry.bytes = line.bytes;
        entry.set(Part.SQLSTATE, record.has(Key.SQLSTATE) ? record.get(Key.SQLSTATE) : "00000");
        // CloudNativePG takes pgaudit's message apart.
        entry.set(
                Part.MESSAGE,
                record.has(Key.AUDIT_TYPE)
                        ? "AUDIT: %s,,,%s,%s,"
                                .formatted(
                                        record.get(Key.AUDIT_TYPE),
                                        record.get(Key.AUDIT_CLASS),
                                        record.get(Key.AUDIT_COMMAND))
                        : record.get(Key.MESSAGE));
        entry.set(Part.DETAIL, record.get(Key.DETAIL));
        entry.set(Part.HINT, record.get(Key.HINT));
        entry.set(Part.QUERY, record.get(Key.QUERY));
        entry.set(Part.CONTEXT, record.get(Key.CONTEXT));
        entry.set(Part.STATEMENT, record.get(Key.STATEMENT));
        entry.set(
                Part.LOCATION,
                record.has(Key.FILE)
                        ? record.get(Key.ROUTINE) + ", " + record.get(Key.FILE) + ":" + record.get(Key.LINE)
                        : record.get(Key.LOCATION));
        entry.writtenBy(record.get(Key.BACKEND_TYPE));
        return entry;
    }
}
