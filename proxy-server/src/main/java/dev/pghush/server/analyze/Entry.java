package dev.pghush.server.analyze;

import org.jspecify.annotations.Nullable;

/** One entry of a log, in whichever format it was written. */
final class Entry {
    /** A larger entry is skipped. */
    static final int MAX_BYTES = 1 << 20;

    final EntryHeader head;
    final Level level;

    /** The level as the server's language has it. */
    final String levelWord;

    /** What it takes in the log. */
    long bytes;

    /** Whether a process without a client wrote it, such as autovacuum or a parallel worker. */
    boolean background;

    /** Whether it is another server's notice, which dblink or postgres_fdw has put into this log. */
    boolean remote;

    private final @Nullable String[] parts = new String[EntryPart.COUNT];

    Entry(EntryHeader head, Level level, String levelWord) {
        this.head = head;
        this.level = level;
        this.levelWord = levelWord;
    }

    /** A part's text, or an empty one. */
    String get(EntryPart part) {
        String text = parts[part.ordinal()];
        return text == null ? "" : text;
    }

    /** Only a damaged log has a zero within a text. No notice can, and templates use it as a mark of their own. */
    void set(EntryPart part, String text) {
        parts[part.ordinal()] = text.replace('\0', '\ufffd');
    }

    /** Takes the kind of process, as csvlog and jsonlog give it. */
    void writtenBy(String backendType) {
        background = !backendType.isEmpty() && !backendType.equals("client backend");
    }
}
