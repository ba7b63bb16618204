package dev.pghush.core.internal.sql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Some SQL without its values. The sessions of one event loop share it through a {@link StatementCache}. */
public final class Statement {
    private final long id;
    private final List<Command> commands;
    private final boolean single;
    private final @Nullable String asSent;
    private String text;
    private Map<String, String> tags;

    /** How much of the text stands before the first quote or semicolon, or -1 once the server has parsed the SQL. */
    private int plainLength;

    // The cache's own.
    final long key;
    final int heapBytes;
    int holders;
    boolean cached;

    Statement(
            long key,
            long id,
            String text,
            int plainLength,
            Map<String, String> tags,
            List<Command> commands,
            boolean single,
            @Nullable String asSent) {
        this.key = key;
        this.id = id;
        this.text = text;
        this.tags = tags;
        this.plainLength = plainLength;
        this.commands = commands;
        this.single = single;
        this.asSent = asSent;
        heapBytes = 160
                + 40 * commands.size()
                + (tags.isEmpty() ? 0 : 640)
                + bytes(text)
                + (asSent == null ? 0 : bytes(asSent));
    }

    /** The same in every process, and for all values, comments, spacing, letter cases and lengths of lists. */
    public long id() {
        return id;
    }

    /** The SQL on one line, with a question mark for each value. Of a long one it has the start and the end. */
    public String text() {
        return text;
    }

    /** The start of the SQL with its literals, if that was asked for, and else the {@link #text}. */
    public String asSent() {
        return asSent != null ? asSent : text;
    }

    /** The tags of its comments that name the code which sent it, such as {@code route}. */
    public Map<String, String> tags() {
        return tags;
    }

    /** Its commands that matter to the session, in order. */
    public List<Command> commands() {
        return commands;
    }

    /** Its command, if the SQL is nothing but one of this kind. */
    public @Nullable Command only(Command.Kind kind) {
        return single && commands.size() == 1 && commands.get(0).kind() == kind ? commands.get(0) : null;
    }

    /** The server has parsed it, so its quotes are where they seemed. */
    public void accepted() {
        plainLength = -1;
    }

    /** The server could not parse it. A quote may be missing, and then what looks like SQL is someone's data. */
    public void malformed() {
        if (plainLength >= 0 && plainLength < text.length()) {
            text = (text.substring(0, plainLength) + " ...").strip();
            tags = Map.of();
        }
        plainLength = -1;
    }

    private static int bytes(String text) {
        return text.length() * (text.chars().allMatch(c -> c < 0x100) ? 1 : Character.BYTES);
    }
}
