package dev.pghush.rules.text;

import dev.pghush.core.policy.Hash;
import dev.pghush.rules.internal.template.Placeholder;
import dev.pghush.rules.internal.text.Letters;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A message with placeholders for what varies.
 *
 * @param encoded the literal text, with a NUL and a digit for each placeholder
 */
public record Template(String encoded) {
    private static final Placeholder[] PLACEHOLDERS = Placeholder.values();
    private static final int MAX_LENGTH = 200;
    private static final int MAX_PLACEHOLDERS = 16;

    /** A guess from one message: its numbers, UUIDs, timestamps and quoted values are replaced. Only the start of a long one is kept. */
    public static Template of(CharSequence message) {
        StringBuilder encoded = new StringBuilder();
        scan(message, encoded);
        return new Template(encoded.toString());
    }

    /** A hash of a message's whole template. It allocates nothing. */
    public static long hash(CharSequence message) {
        return scan(message, null);
    }

    /** A regular expression for the messages that have this template. */
    public String regex() {
        return "^" + render(placeholder -> placeholder.regex, "\\.+*?()|[]{}^$") + "$";
    }

    @Override
    public String toString() {
        return render(placeholder -> placeholder.shown, "");
    }

    private String render(Function<Placeholder, String> form, String escaped) {
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < encoded.length(); i++) {
            char c = encoded.charAt(i);
            if (c == 0) {
                out.append(form.apply(Placeholder.decode(encoded.charAt(++i))));
            } else {
                out.append(escaped.indexOf(c) >= 0 ? "\\" : "").append(c);
            }
        }
        return out.toString();
    }

    private static long scan(CharSequence text, @Nullable StringBuilder encoded) {
        long hash = Hash.EMPTY;
        int literal = 0;
        int placeholders = 0;
        boolean inWord = false;
        StringBuilder out = encoded;
        for (int at = 0; at < text.length(); ) {
            char c = text.charAt(at);
            Placeholder found = inWord ? (Letters.digit(c) ? Placeholder.NUMBER : null) : startingAt(text, at, c);
            if (found == null) {
                inWord = Character.isLetter(c);
                at++;
                continue;
            }
            hash = Hash.add(Hash.add(hash, text, literal, at), found.ordinal());
            if (out != null
                    && !keep(out, text, literal, at, ++placeholders > MAX_PLACEHOLDERS ? Placeholder.REST : found)) {
                out = null;
            }
            literal = at = found.end(text, at);
            inWord = found != Placeholder.SINGLE_QUOTED && found != Placeholder.DOUBLE_QUOTED;
        }
        if (out != null) {
            keep(out, text, literal, text.length(), null);
        }
        return Hash.add(hash, text, literal, text.length());
    }

    /** The value that starts here, at the start of a word. The first checks only spare most words the later ones. */
    private static @Nullable Placeholder startingAt(CharSequence text, int at, char c) {
        if (Letters.hexDigit(c) && Letters.hexDigit(Letters.at(text, at + 3))) {
            for (int i = 0; i <= Placeholder.TIME.ordinal(); i++) {
                if (PLACEHOLDERS[i].end(text, at) > at) {
                    return PLACEHOLDERS[i];
                }
            }
        }
        Placeholder only = c == '\''
                ? Placeholder.SINGLE_QUOTED
                : c == '"' ? Placeholder.DOUBLE_QUOTED : c == '-' || Letters.digit(c) ? Placeholder.NUMBER : null;
        return only != null && only.end(text, at) > at ? only : null;
    }

    /** Appends a literal and the placeholder behind it, and returns whether there is room for more. */
    private static boolean keep(StringBuilder out, CharSequence text, int start, int end, @Nullable Placeholder next) {
        int kept = Math.min(end, start + Math.max(0, MAX_LENGTH - out.length()));
        if (kept < end && kept > start && Character.isHighSurrogate(text.charAt(kept - 1))) {
            kept--;
        }
        out.append(text, start, kept);
        Placeholder behind = kept < end ? Placeholder.REST : next;
        if (behind != null) {
            out.append(behind.encoded);
        }
        return behind != Placeholder.REST;
    }
}
