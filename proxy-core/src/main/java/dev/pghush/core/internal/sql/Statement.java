package dev.pghush.core.internal.sql;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Some SQL without its values. The sessions of one event loop share it through a {@link StatementCache}. */
public final class Statement {
    /** The SQLSTATEs of SQL that the server cannot read: its syntax, its escapes or its encoding. */
    private static final Set<String> MALFORMED = Set.of("42601", "22025", "22021", "22P05", "22P06", "54001");

    /** Those of a column or a table that does not exist, which is how the server takes a value without its quotes. */
    private static final Set<String> UNKNOWN_NAME = Set.of("42703", "42P01");

    private static final Pattern COMMAND = Pattern.compile(
            "(?i)(?:insert into|update|delete from|create|alter|drop) [\\w.\"]+|(?:select|with|call|copy|set|do)\\b");
    private static final Pattern BEFORE_VALUES = Pattern.compile("(?is).*?(?=[=<>~(]| i?like | between |$)");

    private final long id;
    private final List<Command> commands;
    private final boolean single;
    private final @Nullable String asSent;
    private String text;
    private Map<String, String> tags;

    private boolean accepted;

    /** What its text was last cut by, so that a failure which repeats costs nothing more. */
    private @Nullable Pattern cutBy;

    // The cache's own.
    final long key;
    final int heapBytes;
    int holders;
    boolean cached;

    Statement(
            long key,
            long id,
            String text,
            Map<String, String> tags,
            List<Command> commands,
            boolean single,
            @Nullable String asSent) {
        this.key = key;
        this.id = id;
        this.text = text;
        this.tags = tags;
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

    /** The server has understood it, so its quotes are where they seemed and its names are names. */
    public void accepted() {
        accepted = true;
    }

    /** The server has refused it. If a quote is missing or of the wrong kind, what looks like SQL is someone's data. */
    @SuppressWarnings("ReferenceEquality") // The patterns are constants.
    public void failed(String sqlState) {
        Pattern safe = MALFORMED.contains(sqlState) ? COMMAND : UNKNOWN_NAME.contains(sqlState) ? BEFORE_VALUES : null;
        if (!accepted && safe != null && safe != cutBy) {
            cutBy = safe;
            Matcher start = safe.matcher(text);
            int length = start.lookingAt() ? start.end() : 0;
            text = length == text.length()
                    ? text
                    : text.substring(0, length).replaceFirst("[ .]*$", " ...").strip();
            tags = MALFORMED.contains(sqlState) ? Map.of() : tags;
        }
    }

    private static int bytes(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) > 0xff) {
                return Character.BYTES * text.length();
            }
        }
        return text.length();
    }
}
