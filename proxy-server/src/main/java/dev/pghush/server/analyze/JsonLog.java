package dev.pghush.server.analyze;

import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.pghush.server.analyze.JsonRecords.Member;
import dev.pghush.server.analyze.JsonRecords.Values;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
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
        // Several records in one line share its bytes.
        long[] taken = {0};
        try {
            records.read(line.text, (record, end) -> {
                long upToEnd = Math.min(line.bytes, line.bytes * end / line.text.length());
                take(record, line.with(line.text, upToEnd - taken[0]));
                taken[0] = upToEnd;
            });
        } catch (StreamConstraintsException e) {
            throw new UncheckedIOException(e);
        } catch (IOException malformed) {
            return false;
        }
        return true;
    }

    private void take(Values record, Line outer) {
        Level level = Label.level(record.get(Member.SEVERITY));
        if (level != null) {
            if (record.get(Member.POD_TEXT).equals("record")) {
                outer.unwrap(Wrapper.CLOUD_NATIVE_PG, Timestamps.NONE, "", "");
            }
            counts.understood(outer);
            entries.accept(entry(record, level, outer));
            return;
        }
        Line inner = unwrapped(record, outer);
        if (inner == null) {
            // Such as Google's audit records, which have a log of their own.
            outer.unwrap(Wrapper.NONE, Timestamps.NONE, record.get(Member.PROGRAM), "");
            counts.unread(outer, 1, outer.bytes, ReadCounts.Cause.JSON);
        } else {
            lines.accept(outer, inner);
        }
    }

    private @Nullable Line unwrapped(Values record, Line outer) {
        if (record.has(Member.DOCKER_TEXT)) {
            String text = record.get(Member.DOCKER_TEXT);
            boolean ended = text.endsWith("\n");
            Line line = line(Wrapper.DOCKER, ended ? text.substring(0, text.length() - 1) : text, record, outer);
            // Docker cuts a line at 16 KiB. A collector that copies its format may drop the ends of all lines.
            line.partial = !ended && text.length() >= 4096;
            return line;
        } else if (record.has(Member.JOURNAL_TEXT)) {
            Line line = line(Wrapper.JOURNAL, record.get(Member.JOURNAL_TEXT), record, outer);
            line.partial = record.get(Member.JOURNAL_PARTIAL).equals("true");
            return line;
        } else if (record.has(Member.JOURNAL_CURSOR)) {
            counts.losses.add("journalctl has left out messages of more than 4 kB; run it again with --all");
        } else if (record.has(Member.GOOGLE_TEXT)) {
            String text = record.get(Member.GOOGLE_TEXT);
            boolean alloy = record.get(Member.PROGRAM).contains("alloydb");
            return line(
                    Wrapper.GOOGLE,
                    withTabs(alloy ? ALLOYDB_PLACE.matcher(text).replaceFirst(":  ") : text),
                    record,
                    outer);
        } else if (record.has(Member.GOOGLE_JSON)) {
            return line(Wrapper.GOOGLE, record.get(Member.GOOGLE_JSON), record, outer);
        } else if (record.has(Member.AZURE_LEVEL)) {
            return line(Wrapper.AZURE, withTabs(azureText(record)), record, outer);
        } else if (record.has(Member.POD_TEXT) && (record.has(Member.POD) || record.has(Member.PROGRAM))) {
            Line line = outer.with(record.get(Member.POD_TEXT), outer.bytes);
            line.unwrap(Wrapper.CLOUD_NATIVE_PG, Timestamps.NONE, "logger " + record.get(Member.PROGRAM), "");
            return line;
        } else if (record.has(Member.MESSAGE) && record.has(Member.TIME)) {
            return line(Wrapper.CLOUDWATCH, record.get(Member.MESSAGE), record, outer);
        }
        return null;
    }

    private Line line(Wrapper wrapper, String text, Values record, Line outer) {
        Line line = outer.with(text, outer.bytes);
        line.unwrap(
                wrapper,
                times.nanos(record.get(Member.TIME)),
                record.get(Member.PROGRAM),
                record.get(Member.WRITER) + record.get(Member.PROCESS));
        line.sqlState = record.get(Member.SQLSTATE);
        return line;
    }

    /** Azure has an entry's first line in the message, or only its text, and the other parts in members of their own. */
    private static String azureText(Values record) {
        String message = record.get(Member.MESSAGE);
        Label.Found found = record.has(Member.AZURE_PREFIX) ? null : Label.first(message);
        String prefix = found == null ? record.get(Member.AZURE_PREFIX) : message.substring(0, found.start());
        StringBuilder text = new StringBuilder(found == null ? prefix + record.get(Member.AZURE_LEVEL) + ":  " : "");
        text.append(message);
        for (Member part : List.of(Member.DETAIL, Member.HINT, Member.CONTEXT, Member.STATEMENT)) {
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

    private Entry entry(Values record, Level level, Line line) {
        long time = timestamps.nanos(record.get(Member.TIME), 0);
        EntryHeader head = new EntryHeader(
                time == Timestamps.NONE ? line.time : time,
                record.get(Member.USER),
                record.get(Member.DATABASE),
                record.get(Member.APPLICATION),
                record.has(Member.HOST)
                        ? record.get(Member.HOST)
                        : CsvLog.withoutPort(record.get(Member.HOST_AND_PORT)),
                record.get(Member.SESSION),
                record.get(Member.TRANSACTION));
        Entry entry = new Entry(head, level, record.get(Member.SEVERITY));
        entry.bytes = line.bytes;
        entry.set(EntryPart.SQLSTATE, record.has(Member.SQLSTATE) ? record.get(Member.SQLSTATE) : "00000");
        // CloudNativePG takes pgaudit's message apart.
        entry.set(
                EntryPart.MESSAGE,
                record.has(Member.AUDIT_TYPE)
                        ? "AUDIT: %s,,,%s,%s,"
                                .formatted(
                                        record.get(Member.AUDIT_TYPE),
                                        record.get(Member.AUDIT_CLASS),
                                        record.get(Member.AUDIT_COMMAND))
                        : record.get(Member.MESSAGE));
        entry.set(EntryPart.DETAIL, record.get(Member.DETAIL));
        entry.set(EntryPart.HINT, record.get(Member.HINT));
        entry.set(EntryPart.QUERY, record.get(Member.QUERY));
        entry.set(EntryPart.CONTEXT, record.get(Member.CONTEXT));
        entry.set(EntryPart.STATEMENT, record.get(Member.STATEMENT));
        entry.set(
                EntryPart.LOCATION,
                record.has(Member.FILE)
                        ? record.get(Member.ROUTINE) + ", " + record.get(Member.FILE) + ":" + record.get(Member.LINE)
                        : record.get(Member.LOCATION));
        entry.writtenBy(record.get(Member.BACKEND_TYPE));
        return entry;
    }
}
