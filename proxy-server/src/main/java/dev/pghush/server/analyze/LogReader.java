package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns files into entries. Each line shows its own format and wrapper, so the files may be of any, or a mixture. */
final class LogReader {
    /** So much of a file shows how it is laid out. */
    private static final int START_BYTES = 32 << 10;

    /** A date, a JSON object or the tag of a wrapper. */
    private static final Pattern FRESH_START = Pattern.compile(
            "\\d{4}-\\d\\d-|\\{\"[a-z_]{3}|[A-Z][a-z]{2} [ \\d]\\d \\d\\d:|<\\d++>|\\[pod/|[\\w.-]++ ++\\| ");

    /** How rsyslog and the journal say that they have not kept all lines of a program. */
    private static final Pattern DROPPED = Pattern.compile(
            "^(?:message repeated \\d++ times: .*:  |Suppressed \\d++ messages from .*(?:postgres|pgsql|patroni)|imuxsock.*postgres.*rate-limiting)");

    private final ReadCounts counts;
    private final Consumer<Entry> reader;
    private final LineSplitter lines;
    private final WrapperTimes times = new WrapperTimes();
    private final Tags tags;
    private final OldestFirst oldestFirst;
    private final Reassembly reassembly = new Reassembly(this::read);
    private final CsvLog csv;
    private final StderrLog stderr;

    /** Whether a line of this file has had a tag. */
    private boolean tagged;

    /** Made when it is first needed, since its classes take a while to load. */
    private @Nullable JsonLog json;

    /** {@code prefix} is the server's {@code log_line_prefix}, or null to find it. */
    LogReader(@Nullable String prefix, Charset otherEncoding, ReadCounts counts, Consumer<Entry> reader) {
        this.counts = counts;
        this.reader = reader;
        lines = new LineSplitter(otherEncoding, counts, this::unwrap);
        tags = new Tags(prefix, times);
        oldestFirst = new OldestFirst(counts, reassembly::take);
        csv = new CsvLog(counts, entry -> entry(entry, ReadCounts.Format.CSVLOG));
        stderr = new StderrLog(prefix, counts, entry -> entry(entry, ReadCounts.Format.STDERR));
    }

    /**
     * Reads a file for as long as more is wanted. Unless it begins as a line does, it goes on where the previous one
     * stopped, since a log can be rotated in the middle of an entry.
     */
    void read(String name, InputStream raw, BooleanSupplier wanted) throws IOException {
        try {
            try (raw;
                    InputStream in = Unpacking.unwrap(raw)) {
                readUnpacked(name, in, wanted);
            } catch (Unpacking.Damaged e) {
                counts.losses.add(name + " was read only in part: it is " + e.getMessage());
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
        } catch (StreamConstraintsException e) {
            throw new IOException(
                    "cannot read %s: its JSON is nested more than %d deep, or has a value of more than %d MiB"
                            .formatted(name, JsonRecords.MAX_DEPTH, JsonRecords.MAX_VALUE >> 20),
                    e);
        } catch (JsonProcessingException e) {
            counts.losses.add("%s was read only in part: its JSON is cut or damaged at line %d; export it again"
                    .formatted(
                            name, e.getLocation() == null ? 1 : e.getLocation().getLineNr()));
        } catch (IOException e) {
            throw new IOException("cannot read " + name + ": " + e.getMessage(), e);
        }
        oldestFirst.endFile();
    }

    /** Hands over the last entry. */
    void finish() throws IOException {
        lines.finish();
        oldestFirst.endFile();
        reassembly.finish();
        csv.finish();
        stderr.finish();
    }

    private void readUnpacked(String name, InputStream in, BooleanSupplier wanted) throws IOException {
        String start = Unpacking.peek(in, START_BYTES);
        boolean document = start.stripLeading().matches("(?s)[\\[{].*") && JsonRecords.document(start);
        if (document || FRESH_START.matcher(start).lookingAt()) {
            lines.finish();
            csv.finish();
            stderr.forgetUsers();
        }
        counts.beginFile(name, start);
        tagged = false;
        InputStream part = new FilterInputStream(in) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                return wanted.getAsBoolean() ? super.read(into, offset, length) : -1;
            }
        };
        if (document) {
            json().read(part);
        } else {
            lines.read(part, start);
        }
    }

    private JsonLog json() {
        if (json == null) {
            json = new JsonLog(times, counts, entry -> entry(entry, ReadCounts.Format.JSONLOG), (outer, inner) -> {
                if (outer.wrapper == Wrapper.NONE && inner.wrapper != Wrapper.CLOUD_NATIVE_PG) {
                    oldestFirst.take(inner);
                } else {
                    read(inner);
                }
            });
        }
        return json;
    }

    private void unwrap(String text, long bytes) {
        Line line = counts.line(text, bytes);
        // Within csvlog's quotes a line may look like anything.
        Line inner = csv.withinPlainRecord() ? null : tags.strip(line);
        if (inner != null && cutBySyslog(inner)) {
            counts.unread(inner, 1, bytes, ReadCounts.Cause.CUT);
        } else if (inner != null) {
            tagged = true;
            oldestFirst.take(inner);
        } else if (tagged && !text.startsWith("{")) {
            // CloudWatch's export has a time only on the first line of an event, and the others must stay behind that.
            oldestFirst.take(line);
        } else {
            read(line);
        }
    }

    /** rsyslog cuts a message at 8,096 bytes with its header, and leaves no mark. The entry then lacks its CONTEXT. */
    private static boolean cutBySyslog(Line line) {
        int length = line.wrapper == Wrapper.SYSLOG && line.bytes > 8000 ? line.text.getBytes(UTF_8).length : 0;
        return length >= 8040 && length <= 8096;
    }

    private void read(Line line) {
        String text = line.text;
        if ((line.wrapper == Wrapper.SYSLOG || line.wrapper == Wrapper.JOURNAL)
                && !line.numbered
                && DROPPED.matcher(text).lookingAt()) {
            counts.losses.add(
                    "syslog says that it has dropped or folded lines of the server, so the figures are too low;"
                            + " turn off its rate limit and its reduction of repeated messages");
        } else if (csv.take(line)) {
            counts.understood(line);
        } else if (text.startsWith("{") && json().take(line)) {
            // Its records have been counted.
        } else if (!text.isEmpty()) {
            stderr.take(line);
        }
    }

    private void entry(Entry entry, ReadCounts.Format format) {
        if (entry.bytes > Entry.MAX_BYTES) {
            counts.oversized(entry.bytes);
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
        String message = entry.get(EntryPart.MESSAGE);
        Label.Found found = Label.first(message);
        Level level = found == null ? null : found.label().level();
        if (found == null || level == null || level.notice == null || message.indexOf(": ") != found.start() - 2) {
            return entry;
        }
        Entry notice = new Entry(entry.head, level, found.label().word());
        notice.bytes = entry.bytes;
        notice.remote = true;
        EntryPart part = EntryPart.MESSAGE;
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
