package dev.pghush.server.analyze;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Puts the lines of a plain log together. An entry begins with a prefix and a level, each further part has the prefix and
 * a label of its own, and a part's further lines begin with a tab. The server writes all of an entry at once.
 */
final class StderrLog {
    private static final int SQLSTATE_LENGTH = 5;

    private final Prefixes prefixes;
    private final Timestamps timestamps = new Timestamps();
    private final ReadCounts counts;
    private final Consumer<Entry> reader;

    // The latest prefix and what it said. The lines of a flood mostly have the same one.
    private String prefixText = "";
    private EntryHeader head = EntryHeader.NONE;
    private String sqlState = "";
    private String backendType = "";
    private boolean namesUsers;
    private boolean prefixHasTime;

    /** Whether the server's own lines have no prefix. Otherwise a line without one comes from libpq, in a link. */
    private final boolean emptyPrefix;

    // The entry at hand, the part that a line with a tab would go on with, and that part's text if it has several
    // lines.
    private @Nullable Entry entry;
    private String writer = "";
    private String session = "";
    private @Nullable EntryPart part;
    private final StringBuilder longPart = new StringBuilder();
    private final String[] latestTexts = new String[EntryPart.values().length];

    StderrLog(@Nullable String prefix, ReadCounts counts, Consumer<Entry> reader) {
        this.prefixes = new Prefixes(prefix, counts);
        this.emptyPrefix = "".equals(prefix);
        this.counts = counts;
        this.reader = reader;
    }

    /** Takes a line that is in no other format, and counts it as unread unless it belongs to an entry. */
    void take(Line line) {
        ReadCounts.Cause cause = read(line);
        if (cause == null) {
            counts.understood(line);
        } else if (!line.text.isBlank()) {
            counts.unread(line, 1, line.bytes, line.text.startsWith("{") ? ReadCounts.Cause.JSON : cause);
        }
    }

    private ReadCounts.@Nullable Cause read(Line next) {
        String line = next.text;
        long bytes = next.bytes;
        boolean sameWriter = next.writer.equals(writer) || next.wrapper == Wrapper.NONE;
        if (line.startsWith("\t")) {
            return sameWriter && goOn(line, bytes) ? null : ReadCounts.Cause.PIECE;
        }
        endPart();
        Label.Found found = Label.first(line);
        // Web servers and psql write such a label too, with nothing ahead of it.
        if (found == null
                || (found.start() == 0 && !emptyPrefix && !next.numbered && !counts.mayBeServer(next.program))) {
            return ReadCounts.Cause.TEXT;
        }
        Level level = found.label().level();
        if (level != null) {
            endEntry();
        }
        if (!readPrefix(line, found.start())) {
            return ReadCounts.Cause.PREFIX;
        }
        Entry current = level != null ? begin(level, found, next) : sameWriter ? entry : null;
        if (current == null || !session.equals(head.session())) {
            return ReadCounts.Cause.PIECE;
        }
        part = found.label().part();
        current.bytes += bytes;
        current.set(part, text(part, line, found.end()));
        // libpq leaves a notice's CONTEXT out.
        current.remote &= part != EntryPart.CONTEXT;
        return null;
    }

    /** Ends the entry at hand. */
    void finish() {
        endPart();
        endEntry();
    }

    /** The next file may be another server's, whose prefix names no users. */
    void forgetUsers() {
        namesUsers = false;
    }

    private Entry begin(Level level, Label.Found found, Line line) {
        writer = line.writer;
        session = head.session();
        prefixHasTime |= head.time() != Timestamps.NONE;
        // A wrapper's clock may have another zone than the server's, so the two are never mixed.
        boolean remote = found.start() == 0 && !emptyPrefix && !line.numbered && level.notice != null;
        long time = prefixHasTime || remote ? head.time() : line.time;
        Entry begun = new Entry(
                line.wrapper == Wrapper.NONE ? head : head.from(writer, time),
                level,
                found.label().word());
        begun.set(EntryPart.SQLSTATE, sqlState.isEmpty() ? line.sqlState : sqlState);
        begun.remote = remote;
        begun.writtenBy(backendType);
        // Where the prefix names users, only a process without a client has none.
        begun.background |= namesUsers && head.user().isEmpty() && found.start() > 0;
        namesUsers |= !head.user().isEmpty();
        entry = begun;
        return begun;
    }

    /** Within a flood a part is mostly the same as before, and then its string is used again. */
    private String text(EntryPart of, String line, int start) {
        String text = line.substring(start);
        if (!text.equals(latestTexts[of.ordinal()])) {
            latestTexts[of.ordinal()] = text;
        }
        return latestTexts[of.ordinal()];
    }

    private boolean goOn(String line, long bytes) {
        if (entry == null || part == null) {
            return false;
        }
        entry.bytes += bytes;
        if (entry.bytes <= Entry.MAX_BYTES) {
            longPart.append(longPart.isEmpty() ? entry.get(part) : "")
                    .append('\n')
                    .append(line.substring(1));
        }
        return true;
    }

    /** After this, another program's indented lines do not join the entry. */
    private void endPart() {
        if (entry != null && part != null && !longPart.isEmpty()) {
            entry.set(part, longPart.toString());
        }
        longPart.setLength(0);
        part = null;
    }

    private void endEntry() {
        Entry ended = entry;
        entry = null;
        if (ended == null) {
            return;
        }
        // A verbose log has a LOCATION, and the SQLSTATE ahead of the message.
        String message = ended.get(EntryPart.MESSAGE);
        if (!ended.get(EntryPart.LOCATION).isEmpty() && message.startsWith(": ", SQLSTATE_LENGTH)) {
            ended.set(EntryPart.SQLSTATE, message.substring(0, SQLSTATE_LENGTH));
            ended.set(EntryPart.MESSAGE, message.substring(SQLSTATE_LENGTH + 2));
        }
        reader.accept(ended);
    }

    private boolean readPrefix(String line, int length) {
        if (length == prefixText.length() && line.startsWith(prefixText)) {
            return true;
        }
        LinePrefix prefix = length == 0 ? null : prefixes.match(line, length);
        if (prefix == null && length > 0) {
            return false;
        }
        prefixText = line.substring(0, length);
        head = prefix == null ? EntryHeader.NONE : prefix.head(timestamps);
        if (prefix != null) {
            prefixes.check(prefix, head);
        }
        sqlState = prefix == null ? "" : prefix.value('e');
        backendType = prefix == null ? "" : prefix.value('b');
        return true;
    }
}
