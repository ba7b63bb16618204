package dev.pghush.rules.text;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;

/**
 * A regular expression that is searched in a text. RE2 takes linear time but about a microsecond, which is too long for
 * each of a hundred rules on each notice of a flood. So a text is first checked for a literal that every match has.
 */
public final class TextPattern {
    private static final int MAX_LENGTH = 1000;
    private static final int MAX_COPIES = 1000;
    private static final int MAX_PROGRAM = 5000;

    /** A text that is longer than this has nearly every pair, so its fingerprint would say nothing. */
    private static final int MAX_FINGERPRINTED = 200;

    private final Pattern regex;
    private final String literal;
    private final long literalPairs;
    private final boolean onlyLiteral;

    /**
     * Compiles a pattern.
     *
     * @throws IllegalArgumentException with the reason if RE2 cannot take it, or it is too large
     */
    public TextPattern(String pattern) {
        if (pattern.length() > MAX_LENGTH) {
            throw new IllegalArgumentException("a pattern may have at most " + MAX_LENGTH + " characters");
        }
        PatternShape shape = PatternShape.of(pattern);
        String tooLarge = "the pattern's counted repeats make it too large; use * or + instead";
        if (shape.copies() > MAX_COPIES) {
            throw new IllegalArgumentException(tooLarge);
        }
        try {
            regex = Pattern.compile(pattern);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(
                    "RE2 cannot take this pattern: " + e.getDescription() + " at `" + e.getPattern()
                            + "`. RE2 has no look-around and no back-references",
                    e);
        }
        if (regex.programSize() > MAX_PROGRAM) {
            throw new IllegalArgumentException(tooLarge);
        }
        literal = shape.literal();
        literalPairs = pairs(literal);
        onlyLiteral = literal.equals(pattern);
    }

    /** A bit for each pair of neighbouring characters in a text. */
    public static long fingerprint(CharSequence text) {
        return text.length() > MAX_FINGERPRINTED ? -1 : pairs(text);
    }

    /** Whether the pattern occurs in a text that has this {@link #fingerprint}. */
    public boolean foundIn(CharSequence text, long fingerprint) {
        return (fingerprint & literalPairs) == literalPairs
                && hasLiteral(text)
                && (onlyLiteral || regex.matcher(text).find());
    }

    private boolean hasLiteral(CharSequence text) {
        for (int start = 0; start + literal.length() <= text.length(); start++) {
            if (Chars.startsWith(text, start, literal)) {
                return true;
            }
        }
        return false;
    }

    private static long pairs(CharSequence text) {
        long bits = 0;
        for (int i = 1; i < text.length(); i++) {
            bits |= 1L << (text.charAt(i - 1) * 11 + text.charAt(i));
        }
        return bits;
    }
}
