package dev.pghush.rules.internal.template;

import dev.pghush.core.policy.Hash;
import dev.pghush.rules.internal.text.Letters;
import org.jspecify.annotations.Nullable;

/**
 * A message or an encoded template, cut into tokens. A token is a value of a known kind, such as a number; a word, which
 * may be an address or a path; a placeholder; or any other single character. One instance can be filled again and again.
 */
public final class Tokens {
    /** What lies behind these bounds is one placeholder, so that a long message costs no more than a short one. */
    private static final int MAX_CHARS = 384;

    private static final int MAX_TOKENS = 96;

    /** These join the parts of a word, as in {@code ann.lee@example.org} or {@code can't}. */
    private static final String JOINERS = "@.-/+'\\";

    private static final Placeholder[] VALUES = {
        Placeholder.UUID,
        Placeholder.TIME,
        Placeholder.HEX,
        Placeholder.NUMBER,
        Placeholder.SINGLE_QUOTED,
        Placeholder.DOUBLE_QUOTED
    };

    private final StringBuilder text = new StringBuilder();
    private final int[] ends = new int[MAX_TOKENS + 1];
    private final int[] hashes = new int[MAX_TOKENS + 1];
    private final @Nullable Placeholder[] kinds = new Placeholder[MAX_TOKENS + 1];
    private int count;

    /** Cuts up a message or an encoded template, in place of the one before. */
    public Tokens read(CharSequence source) {
        text.setLength(0);
        text.append(source, 0, Math.min(source.length(), MAX_CHARS));
        boolean whole = source.length() <= MAX_CHARS;
        int at = 0;
        for (count = 0; at < text.length() && count < MAX_TOKENS; count++) {
            int end = token(at);
            if (!whole && end >= text.length()) {
                // The bound may have cut it.
                break;
            }
            ends[count] = end;
            hashes[count] = (int) Hash.add(Hash.EMPTY, text, at, end);
            at = end;
        }
        if (at < source.length()) {
            text.setLength(at);
            ends[count] = text.append(Placeholder.REST.encoded).length();
            kinds[count++] = Placeholder.REST;
        }
        return this;
    }

    int count() {
        return count;
    }

    /** Whether the token is a placeholder rather than text. */
    boolean placeholder(int token) {
        return text.charAt(start(token)) == 0;
    }

    /** The kind of the placeholder or of the value, or null for a word or a single character. */
    @Nullable
    Placeholder kind(int token) {
        return kinds[token];
    }

    /** Whether it is more than a space or a mark of punctuation. */
    boolean word(int token) {
        char first = text.charAt(start(token));
        return !placeholder(token) && (kinds[token] != null || inWord(first) || standsAlone(first));
    }

    int hash(int token) {
        return hashes[token];
    }

    String text(int token) {
        return text.substring(start(token), ends[token]);
    }

    private int start(int token) {
        return token == 0 ? 0 : ends[token - 1];
    }

    /** Notes the kind of the token that begins here, and returns its end. */
    private int token(int start) {
        char first = text.charAt(start);
        kinds[count] = null;
        if (first == 0) {
            kinds[count] = start + 1 < text.length() ? Placeholder.decode(text.charAt(start + 1)) : null;
            return start + 2;
        }
        if (first == '-' || first == '"' || first == '\'' || Letters.hexDigit(first)) {
            for (Placeholder kind : VALUES) {
                int end = kind.end(text, start);
                if (end > start && endOfWord(end) == end && Letters.find(text, '\0', start, end) == end) {
                    kinds[count] = kind;
                    return end;
                }
            }
        }
        return inWord(first) ? endOfWord(start) : start + 1;
    }

    private int endOfWord(int start) {
        int at = start;
        while (inWord(Letters.at(text, at))
                || (JOINERS.indexOf(Letters.at(text, at)) >= 0 && inWord(Letters.at(text, at + 1)))) {
            at++;
        }
        return at;
    }

    private static boolean inWord(char c) {
        if (c < 0x80) {
            return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || Letters.digit(c) || c == '_';
        }
        int type = Character.getType(c);
        return !standsAlone(c)
                && (Character.isLetterOrDigit(c)
                        || type == Character.SURROGATE
                        || type == Character.NON_SPACING_MARK
                        || type == Character.COMBINING_SPACING_MARK);
    }

    /** Thai, Lao, Chinese and Japanese have no spaces between words, so each of their letters counts as one. */
    private static boolean standsAlone(char c) {
        return ((c >= 0x0e00 && c < 0x0f00) || (c >= 0x3040 && c < 0xa000)) && Character.isAlphabetic(c);
    }
}
