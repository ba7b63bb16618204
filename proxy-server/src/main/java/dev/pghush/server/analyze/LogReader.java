package dev.pghush.server.analyze;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** Turns files into entries. Each line shows its own format, so the files may be of any, or a mixture. */
final class LogReader {
    private final ReadCounts counts;
    private final Consumer<Entry> reader;
    private final LineSplitter lines;
    private final CsvLog csv;
    private final JsonLog json;
    private final StderrLog stderr;

    /** {@code prefix} is the server's {@code log_line_prefix}, or null to find it. */
    LogReader(@Nullable String prefix, Charset otherEncoding, ReadCounts counts, Consumer<Entry> reader) {
        this.counts = counts;
        this.reader = reader;
        lines = new LineSplitter(otherEncoding, counts, this::line);
        csv = new CsvLog(counts, entry -> entry(entry, ReadCounts.Format.CSVLOG));
        json = new JsonLog(counts, entry -> entry(entry, ReadCounts.Format.JSONLOG));
        stderr = new StderrLog(prefix, counts, entry -> entry(entry, ReadCounts.Format.STDERR));
    }

    /**
     * Reads a file for as long as more is wanted. Unless it begins with a date or a JSON object, it goes on where the
     * previous one stopped, since a log can be rotated in the middle of an entry.
     */
    void read(String name, InputStream raw, BooleanSupplier wanted) throws IOException {
        try (InputStream in = Unpacking.unwrap(raw)) {
            if (Unpacking.peek(in).matches("\\d{4}-\\d\\d-|\\{\"[a-z]{6}")) {
                lines.finish();
                csv.finish();
                stderr.forgetUsers();
            }
            counts.beginFile(name);
            while (wanted.getAsBoolean() && lines.read(in)) {
                // The lines go to the reader.
            }
        } catch (EOFException | ZipException e) {
            counts.damagedFiles.add(name);
        } catch (IOException e) {
            throw new IOException("cannot read " + name + ": " + e.getMessage(), e);
        }
    }

    /** Hands over the last entry. */
    void finish() {
        lines.finish();
        csv.finish();
        stderr.finish();
    }

    private void line(String text, long bytes) {
        counts.line(bytes);
        if (!csv.take(text, bytes) && !json.take(text, bytes) && !stderr.take(text, bytes) && !text.isBlank()) {
            counts.unread(counts.lineNumber(), 1);
        }
    }

    private void entry(Entry entry, ReadCounts.Format format) {
        if (entry.bytes > Entry.MAX_BYTES) {
            counts.oversized++;
            return;
        }
        Entry plain = entry.level == Level.LOG ? relayedIn(entry) : entry;
        counts.entry(plain, format);
        reader.accept(plain);
    }

    /**
     * From PostgreSQL 19 on, a link logs a notice as {@code received message via remote connection: NOTICE: text}. The
     * first words are translated, so this goes by the label behind them. It returns that notice, or else the entry.
     */
    private static Entry relayedIn(Entry entry) {
        String message = entry.get(Part.MESSAGE);
        Label.Found found = Label.first(message);
        Level level = found == null ? null : found.label().level();
        if (found == null || level == null || level.notice == null || message.indexOf(": ") != found.start() - 2) {
            return entry;
        }
        Entry notice = new Entry(entry.head, level, found.label().word());
        notice.bytes = entry.bytes;
        notice.remote = true;
        Part part = Part.MESSAGE;
        int start = found.end();
        for (int end = message.indexOf('\n', start); end >= 0; end = message.indexOf('\n', end + 1)) {
            Label.Found next = Label.first(message.substring(end + 1, Math.min(message.length(), end + 32)));
            if (next != null && next.start() == 0 && next.label().level() == null) {
                notice.set(part, message.substring(start, end));
                part = next.label().part();
                start = end + 1 + next.end();
            }
        }
        notice.set(part, message.substring(start));
        return notice;
    }
}
