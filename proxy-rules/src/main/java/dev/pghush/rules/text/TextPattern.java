package dev.pghush.rules.text;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.pghush.rules.internal.pattern.Program;
import dev.pghush.rules.internal.pattern.RequiredLiterals;
import dev.pghush.rules.internal.pattern.Searcher;
import java.lang.ref.WeakReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression that is searched in a text. The search takes linear time, but that is too long for each of a
 * hundred rules on each notice of a flood. So a text is first checked for a literal that every match has.
 *
 * <p>A short pattern such as {@code .{1,900}} has a large program. Unless it is told to {@link #keep} it, a pattern
 * leaves its program to the garbage collector and compiles it again when needed, so no file can fill the heap.
 */
public final class TextPattern {
    private static final int MAX_LENGTH = 1000;
    private static final int MAX_COPIES = 1000;
    private static final int MAX_PROGRAM = 5000;

    /** A text that is longer than this has nearly every pair, so its fingerprint would say nothing. */
    private static final int MAX_FINGERPRINTED = 200;

    /** All that rules see of a notice by default. */
    private static final int LONG_TEXT = 64 * 1024;

    /** A text such as "aaaa..." can almost match a literal everywhere, so a scan counts its steps on the way too. */
    private static final int MAX_UNCOUNTED = 4096;

    private final String pattern;
    private final String literal;
    private final long literalPairs;
    private final boolean onlyLiteral;
    private final int programBytes;
    private final boolean costly;
    private final List<List<String>> needs;

    private volatile @Nullable Program kept;
    private volatile WeakReference<Program> latest;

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
        Pattern regex;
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
        this.pattern = pattern;
        literal = shape.literal();
        literalPairs = pairs(literal);
        onlyLiteral = literal.equals(pattern);
        Program program = Program.of(regex);
        programBytes = onlyLiteral ? 0 : program.bytes();
        costly = !onlyLiteral && program.canExceed(Searcher.STEPS / LONG_TEXT);
        needs = RequiredLiterals.of(program);
        latest = new WeakReference<>(program);
    }

    /** A bit for each pair of neighbouring characters in a text. */
    public static long fingerprint(CharSequence text) {
        return text.length() > MAX_FINGERPRINTED ? -1 : pairs(text);
    }

    /** Whether the pattern occurs in a text that has this {@link #fingerprint}, however long it takes to tell. */
    public boolean foundIn(CharSequence text, long fingerprint) {
        Searcher searcher = new Searcher();
        searcher.allow(Long.MAX_VALUE);
        return foundIn(text, fingerprint, searcher);
    }

    /** The same, within the steps that a searcher has left. If they run out, the answer is no. */
    public boolean foundIn(CharSequence text, long fingerprint, Searcher searcher) {
        return (fingerprint & literalPairs) == literalPairs
                && hasLiteral(text, searcher)
                && (onlyLiteral || search(text, searcher));
    }

    /** See {@link RequiredLiterals#of}. This is no API. */
    public List<List<String>> needs() {
        return needs;
    }

    /** Whether this pattern alone can use up the steps for a long notice. */
    public boolean costly() {
        return costly;
    }

    /** The heap that it takes to {@link #keep} the program. */
    public int programBytes() {
        return programBytes;
    }

    /** Says whether the program stays in memory. */
    public void keep(boolean wanted) {
        kept = wanted && !onlyLiteral ? program() : null;
    }

    @Override
    public String toString() {
        return pattern;
    }

    private boolean search(CharSequence text, Searcher searcher) {
        Program program = kept;
        if (program != null) {
            return searcher.finds(program, text);
        }
        // To compile takes about a step for each byte. It counts every time, so that no verdict hangs on the collector.
        return searcher.spend(programBytes) && searcher.finds(program(), text);
    }

    private Program program() {
        Program program = latest.get();
        if (program == null) {
            program = Program.of(Pattern.compile(pattern));
            latest = new WeakReference<>(program);
        }
        return program;
    }

    private boolean hasLiteral(CharSequence text, Searcher searcher) {
        if (!searcher.spend(1)) {
            return false;
        } else if (literal.isEmpty()) {
            return true;
        }
        char first = literal.charAt(0);
        int end = text.length() - literal.length() + 1;
        int compared = 0;
        for (int at = 0; at < end; at++) {
            if (text.charAt(at) == first) {
                int same = 1;
                while (same < literal.length() && text.charAt(at + same) == literal.charAt(same)) {
                    same++;
                }
                compared += same;
                if (same == literal.length()) {
                    return searcher.spend((at + compared) / Searcher.SCANNED_PER_STEP);
                } else if (compared > MAX_UNCOUNTED) {
                    if (!searcher.spend(compared / Searcher.SCANNED_PER_STEP)) {
                        return false;
                    }
                    compared = 0;
                }
            }
        }
        searcher.spend((text.length() + compared) / Searcher.SCANNED_PER_STEP);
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
