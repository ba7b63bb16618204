package dev.pghush.server.analyze;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Restores the lines as the server would have written them to a file. Wrappers cut long lines into pieces, and mix the
 * lines of processes and containers that write at once. So each entry waits here for the rest of its lines, and entries
 * leave in the order in which they began.
 */
final class Reassembly {
    /** An entry waits until its writer begins another, or until so much has come behind it. */
    private static final int WINDOW_BYTES = 2 * Entry.MAX_BYTES;

    /** How the journal shows a tab. */
    private static final String WIDE_TAB = " ".repeat(8);

    private static final class Group {
        final String writer;
        final List<Line> lines = new ArrayList<>(2);
        boolean ended;

        Group(String writer) {
            this.writer = writer;
        }

        Line last() {
            return lines.get(lines.size() - 1);
        }
    }

    /** The server gives syslog {@code [entry-piece]}, or one of the two, as its settings say. */
    private final Matcher numbers =
            Pattern.compile("\\[(\\d{1,19}+-)?(\\d{1,19}+)](?: |$)").matcher("");

    private final Deque<Group> waiting = new ArrayDeque<>();
    private final Map<String, Group> open = new HashMap<>();
    private final Consumer<Line> reader;
    private long waitingBytes;

    Reassembly(Consumer<Line> reader) {
        this.reader = reader;
    }

    void take(Line line) {
        if (waiting.isEmpty() && line.writer.isEmpty() && !line.partial) {
            pass(line);
            return;
        }
        Group group = open.get(line.writer);
        boolean firstPiece = false;
        boolean laterPiece = false;
        if (line.wrapper == Wrapper.SYSLOG || line.wrapper == Wrapper.JOURNAL) {
            line.numbered = numbers.reset(line.text).lookingAt();
            firstPiece = line.numbered
                    && numbers.end(2) - numbers.start(2) == 1
                    && line.text.charAt(numbers.start(2)) == '1';
            laterPiece = line.numbered && !firstPiece && numbers.start(1) >= 0;
            line.text = unescaped(line.numbered ? line.text.substring(numbers.end()) : line.text, line.numbered);
        }
        waitingBytes += line.bytes;
        if (group != null && group.last().partial) {
            join(group.last(), line);
        } else if (group == null || firstPiece || (!laterPiece && beginsEntry(line.text))) {
            begin(line);
        } else if (line.numbered && !beginsLine(line.text, group.lines.get(0).text)) {
            // The server may cut between a label's two spaces, and the journal drops the one that then ends a piece.
            Line last = group.last();
            last.text += last.text.endsWith(":") && Label.first(last.text) == null ? " " : "";
            join(last, line);
        } else {
            group.lines.add(line);
        }
        while (!waiting.isEmpty() && (waiting.element().ended || waitingBytes > WINDOW_BYTES)) {
            release();
        }
    }

    /** Passes on all that waits. */
    void finish() {
        while (!waiting.isEmpty()) {
            release();
        }
    }

    private void begin(Line line) {
        Group group = new Group(line.writer);
        group.lines.add(line);
        waiting.add(group);
        Group before = open.put(line.writer, group);
        if (before != null) {
            before.ended = true;
        }
    }

    private void release() {
        Group group = waiting.remove();
        open.remove(group.writer, group);
        for (Line line : group.lines) {
            waitingBytes -= line.bytes;
            pass(line);
        }
    }

    /** The first line of a record that has several takes all its bytes. */
    private void pass(Line record) {
        if (record.text.indexOf('\n') < 0 && !record.text.endsWith("\r")) {
            reader.accept(record);
            return;
        }
        long bytes = record.bytes;
        for (String text : record.text.split("\n", 0)) {
            reader.accept(record.with(text.endsWith("\r") ? text.substring(0, text.length() - 1) : text, bytes));
            bytes = 0;
        }
    }

    private static void join(Line start, Line rest) {
        start.bytes += rest.bytes;
        start.partial = rest.partial;
        if (start.bytes <= Entry.MAX_BYTES) {
            start.text += rest.text;
        }
    }

    private static boolean beginsEntry(String text) {
        Label.Found found = text.startsWith("\t") ? null : Label.first(text);
        return (found != null && found.label().level() != null) || text.startsWith("{") || CsvLog.begins(text);
    }

    /** Whether a piece is more than the rest of a long line: it has a tab, or a label behind a prefix like its entry's. */
    private static boolean beginsLine(String piece, String first) {
        if (piece.startsWith("\t")) {
            return true;
        }
        // A long word is cut off from its label, which then lacks its last space.
        Label.Found found = Label.first(piece.endsWith(":") || piece.endsWith(": ") ? piece + "  " : piece);
        return found != null && found.label().level() == null && (!piece.startsWith(" ") || first.startsWith(" "));
    }

    /** rsyslog writes a control character in octal. A message's own {@code #012} is followed by no line of the server's. */
    private static String unescaped(String escaped, boolean numbered) {
        String text = escaped.startsWith(WIDE_TAB)
                ? "\t" + escaped.substring(WIDE_TAB.length())
                : numbered && escaped.isEmpty() ? "\t" : escaped;
        if (!text.contains("#01")) {
            return text;
        }
        String[] lines = text.replace("#011", "\t").replace("#015", "\r").split("#012", -1);
        StringBuilder whole = new StringBuilder(lines[0]);
        for (int i = 1; i < lines.length; i++) {
            whole.append(beginsLine(lines[i], lines[0]) ? "\n" : "#012").append(lines[i]);
        }
        return whole.toString();
    }
}
