package dev.pghush.rules.text;

import dev.pghush.core.policy.Hash;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over the functions that a notice's CONTEXT names, innermost first. The server translates those lines, so it
 * goes by what stays the same in every language: the name of the procedural language, the brackets and the numbers.
 */
public final class CallStack {
    private static final String DO_BLOCK = "inline_code_block";
    private static final int MAX_NAME = 63;

    /** Some languages put their word for "function" before "PL/". */
    private static final int MAX_LEAD = 14;

    private CharSequence text = "";
    private int position;
    private int nameStart;
    private int nameEnd;
    private int line;

    /** Puts the cursor before the first function of a CONTEXT. */
    public CallStack reset(@Nullable CharSequence context) {
        text = context == null ? "" : context;
        position = 0;
        return this;
    }

    /** Moves to the next function, and returns whether there is one. */
    public boolean next() {
        boolean inQuotedSql = false;
        while (position < text.length()) {
            int start = position;
            int end = Chars.find(text, '\n', start, text.length());
            position = end + 1;
            if (!inQuotedSql && readFrame(start, end) && nameEnd > nameStart && nameEnd - nameStart <= MAX_NAME) {
                return true;
            }
            for (int at = start; at < end; at++) {
                inQuotedSql ^= text.charAt(at) == '"';
            }
        }
        return false;
    }

    /** The function's name, without its schema and arguments. */
    public String name() {
        return text.subSequence(nameStart, nameEnd).toString();
    }

    /** The line within the function, or 0 if CONTEXT gives none. */
    public int line() {
        return line;
    }

    /** Whether the function's name fits. */
    public boolean named(Glob glob) {
        return glob.matches(text, nameStart, nameEnd);
    }

    /** Adds the name and the line to a hash. */
    public long addTo(long hash) {
        return Hash.add(Hash.add(hash, text, nameStart, nameEnd), line);
    }

    private boolean readFrame(int start, int end) {
        line = 0;
        if (Chars.startsWith(text, start, "SQL function \"")) {
            return readQuoted(start, end);
        }
        for (int at = start; at < Math.min(end, start + MAX_LEAD) && text.charAt(at) != '"'; at++) {
            if (Chars.startsWith(text, at, "PL/")) {
                return Chars.startsWith(text, at, "PL/pgSQL")
                        ? readSignature(at + "PL/pgSQL".length(), end)
                        : readQuoted(at, end);
            }
        }
        return false;
    }

    /** The other languages give only a name, in the translation's quotation marks. */
    private boolean readQuoted(int start, int end) {
        nameStart = nextQuote(start, end) + 1;
        nameEnd = nextQuote(nameStart, end);
        return nameEnd < end;
    }

    private int nextQuote(int start, int end) {
        int at = start;
        while (at < end && "\"«»".indexOf(text.charAt(at)) < 0) {
            at++;
        }
        return at;
    }

    /** PL/pgSQL gives {@code schema.name(arguments)}, each part quoted if it needs to be, and then the line. */
    private boolean readSignature(int start, int end) {
        int open = unquoted('(', start, end);
        int rest;
        if (open < end && text.charAt(open - 1) == '"') {
            nameEnd = open - 1;
            nameStart = nameEnd;
            while (text.charAt(nameStart - 1) != '"' || text.charAt(nameStart - 2) == '"') {
                nameStart -= text.charAt(nameStart - 1) == '"' ? 2 : 1;
                if (nameStart <= start) {
                    return false;
                }
            }
            rest = unquoted(')', open, end);
        } else if (open < end) {
            nameEnd = open;
            nameStart = open;
            while (nameStart > start && plain(text.charAt(nameStart - 1))) {
                nameStart--;
            }
            rest = unquoted(')', open, end);
        } else {
            nameStart = start;
            while (nameStart < end && text.charAt(nameStart) != '"' && !Chars.startsWith(text, nameStart, DO_BLOCK)) {
                nameStart++;
            }
            if (!Chars.startsWith(text, nameStart, DO_BLOCK)) {
                return false;
            }
            rest = nameEnd = nameStart + DO_BLOCK.length();
        }
        while (rest < end && !Chars.digit(text.charAt(rest))) {
            rest++;
        }
        for (; rest < end && Chars.digit(text.charAt(rest)) && line < Integer.MAX_VALUE / 100; rest++) {
            line = line * 10 + text.charAt(rest) - '0';
        }
        return true;
    }

    private int unquoted(char wanted, int start, int end) {
        boolean quoted = false;
        int at = start;
        for (; at < end && (quoted || text.charAt(at) != wanted); at++) {
            quoted ^= text.charAt(at) == '"';
        }
        return at;
    }

    private static boolean plain(char c) {
        return (c >= 'a' && c <= 'z') || c == '_' || Chars.digit(c);
    }
}
