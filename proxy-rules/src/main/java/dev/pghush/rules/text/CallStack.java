package dev.pghush.rules.text;

import dev.pghush.core.policy.Hash;
import dev.pghush.rules.internal.text.Letters;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over the functions that a notice's CONTEXT names, innermost first. The server translates those lines, so it
 * goes by what stays the same in every language: the name of the procedural language, the signature and the number.
 *
 * <p>The lines between them quote SQL, in which anything can stand and no quotation mark is escaped. So it does not try
 * to find where a quotation ends, and takes a line only if all of it has the form of a function's.
 */
public final class CallStack {
    private static final String PLPGSQL = "PL/pgSQL";
    private static final String DO_BLOCK = "inline_code_block";
    private static final String TEMPORARY = "pg_temp";

    /** Korean alone puts the signature in quotation marks, behind this word for "function". */
    private static final String KOREAN = " \ud568\uc218 \"";

    private static final int MAX_NAME = 63;

    /** Some languages put their word for "function" before "PL/", and some behind it. */
    private static final int MAX_LEAD = 14;

    private final StringBuilder qualified = new StringBuilder(0);
    private CharSequence text = "";
    private int position;
    private int schemaStart;
    private int schemaEnd;
    private int nameStart;
    private int nameEnd;
    private int argumentsEnd;
    private int line;

    /** Puts the cursor before the first function of a CONTEXT. */
    public CallStack reset(@Nullable CharSequence context) {
        text = context == null ? "" : context;
        position = 0;
        return this;
    }

    /** Moves to the next function, and returns whether there is one. */
    public boolean next() {
        while (position < text.length()) {
            int start = position;
            int end = Letters.find(text, '\n', start, text.length());
            position = end + 1;
            if (readFrame(start, end)
                    && nameEnd > nameStart
                    && Math.max(nameEnd - nameStart, schemaEnd - schemaStart) <= MAX_NAME) {
                return true;
            }
        }
        return false;
    }

    /** The function's name, without its schema and arguments. */
    public String name() {
        return text.subSequence(nameStart, nameEnd).toString();
    }

    /** The function's schema. The server leaves it out if it is on the search path, and then this is empty. */
    public String schema() {
        return text.subSequence(schemaStart, schemaEnd).toString();
    }

    /** The line within the function, or 0 if CONTEXT gives none. */
    public int line() {
        return line;
    }

    /** Whether this is a DO block of PL/pgSQL. */
    public boolean inDoBlock() {
        return nameEnd - nameStart == DO_BLOCK.length() && Chars.startsWith(text, nameStart, DO_BLOCK);
    }

    /** Whether the function's name fits. A glob with a dot is also tried on the name with its schema. */
    public boolean named(Glob glob) {
        if (glob.matches(text, nameStart, nameEnd)) {
            return true;
        }
        if (schemaEnd == schemaStart || glob.pattern().indexOf('.') < 0) {
            return false;
        }
        qualified.setLength(0);
        return glob.matches(
                qualified.append(text, schemaStart, schemaEnd).append('.').append(text, nameStart, nameEnd));
    }

    /** Adds the schema, the name and the types of the arguments to a hash. */
    public long addNameTo(long hash) {
        return Hash.add(Hash.add(hash, text, schemaStart, schemaEnd), text, nameStart, Math.max(nameEnd, argumentsEnd));
    }

    /** Adds those and the line to a hash. */
    public long addTo(long hash) {
        return Hash.add(addNameTo(hash), line);
    }

    private boolean readFrame(int start, int end) {
        line = argumentsEnd = 0;
        schemaStart = schemaEnd = 0;
        if (Chars.startsWith(text, start, "SQL function \"")) {
            return readQuotedName(start, end);
        }
        for (int at = start; at < Math.min(end, start + MAX_LEAD) && !quote(at); at++) {
            if (Chars.startsWith(text, at, PLPGSQL) && readBehindLanguage(at + PLPGSQL.length(), end)) {
                // Only the innermost function can be between its lines.
                return line > 0 || start == 0;
            } else if (otherLanguage(at)) {
                return readQuotedName(at, end);
            }
        }
        // In Turkish and Korean the name can come first.
        int behind = readSignature(start, end);
        if (behind > 0 && Chars.startsWith(text, behind, " " + PLPGSQL)) {
            return readLine(behind, end) && line > 0;
        }
        schemaStart = schemaEnd = 0;
        return quote(start) && readQuotedName(start, end) && otherLanguage(nameEnd + 2);
    }

    private boolean otherLanguage(int at) {
        return Chars.startsWith(text, at, "PL/") && !Chars.startsWith(text, at, PLPGSQL);
    }

    /** The other languages give only a name, in the translation's quotation marks. French pads it with spaces. */
    private boolean readQuotedName(int start, int end) {
        nameStart = nextQuote(start, end) + 1;
        nameEnd = nextQuote(nameStart, end);
        if (nameEnd >= end) {
            return false;
        }
        if (text.charAt(nameEnd) != '"' && nameEnd - nameStart > 2 && Character.isSpaceChar(text.charAt(nameStart))) {
            nameStart++;
            nameEnd--;
        }
        return true;
    }

    /** A quotation that is no name, as in {@code PL/pgSQL assignment "x := f(1)"}, ends the search. */
    private boolean readBehindLanguage(int start, int end) {
        if (Chars.startsWith(text, start, KOREAN)) {
            int behind = readSignature(start + KOREAN.length(), end);
            if (behind > 0 && quote(behind)) {
                return readLine(behind + 1, end);
            }
        }
        for (int at = start; at < Math.min(end, start + MAX_LEAD); at++) {
            char first = text.charAt(at);
            int behind = plain(first) || first == '"' ? readSignature(at, end) : -1;
            if (behind > 0) {
                return readLine(behind, end);
            } else if (quote(at)) {
                return false;
            } else if (plain(first)) {
                at = Math.max(at, nameEnd - 1);
            }
        }
        return false;
    }

    /** Reads {@code schema.name(arguments)} or a DO block's name, and returns the index behind it, or -1. */
    private int readSignature(int start, int end) {
        schemaStart = schemaEnd = 0;
        int at = readIdentifier(start, end);
        if (at > 0 && Letters.at(text, at) == '.') {
            schemaStart = nameStart;
            // Each backend numbers its temporary schema anew.
            schemaEnd = Chars.startsWith(text, nameStart, TEMPORARY + "_") ? nameStart + TEMPORARY.length() : nameEnd;
            at = readIdentifier(at + 1, end);
        }
        if (at < 0 || Letters.at(text, at) != '(') {
            return at > 0 && at == nameEnd && inDoBlock() ? at : -1;
        }
        for (boolean quoted = false; at < end; at++) {
            quoted ^= text.charAt(at) == '"';
            if (!quoted && text.charAt(at) == ')') {
                argumentsEnd = at;
                return at + 1;
            }
        }
        return -1;
    }

    /** Takes a name, which the server quotes unless it is plain, and returns the index behind it, or -1. */
    private int readIdentifier(int start, int end) {
        boolean quoted = Letters.at(text, start) == '"';
        nameStart = nameEnd = quoted ? start + 1 : start;
        while (nameEnd < end
                && (quoted ? text.charAt(nameEnd) != '"' || doubled(nameEnd) : plain(text.charAt(nameEnd)))) {
            nameEnd += quoted && doubled(nameEnd) ? 2 : 1;
        }
        return nameEnd == nameStart || (quoted && nameEnd >= end) ? -1 : nameEnd + (quoted ? 1 : 0);
    }

    /** Takes the first number in the rest of a line, and returns whether that rest is free of quotations. */
    private boolean readLine(int start, int end) {
        int at = start;
        while (at < end && !Letters.digit(text.charAt(at))) {
            at++;
        }
        for (; at < end && Letters.digit(text.charAt(at)) && line < Integer.MAX_VALUE / 100; at++) {
            line = line * 10 + text.charAt(at) - '0';
        }
        return nextQuote(start, end) >= end;
    }

    private int nextQuote(int start, int end) {
        int at = start;
        while (at < end && !quote(at)) {
            at++;
        }
        return at;
    }

    private boolean quote(int at) {
        char c = Letters.at(text, at);
        return c == '"' || c == '\u00ab' || c == '\u00bb';
    }

    private boolean doubled(int at) {
        return Chars.startsWith(text, at, "\"\"");
    }

    private static boolean plain(char c) {
        return (c >= 'a' && c <= 'z') || c == '_' || Letters.digit(c);
    }
}
