package dev.pghush.rules.text;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.pghush.rules.internal.pattern.CountedRepeats;
import dev.pghush.rules.internal.pattern.Program;
import dev.pghush.rules.internal.pattern.Searcher;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * A regular expression that is searched in a text, in linear time. One that is plain text needs no automaton.
 *
 * <p>A short pattern such as {@code .{1,900}} has a large program. Unless it is told to {@link #keep} it, a pattern
 * leaves its program to the garbage collector and compiles it again when needed, so no file can fill the heap.
 */
public final class TextPattern {
    private static final String SPECIAL = "\\[](){}|*+?.^$";
    private static final int MAX_LENGTH = 1000;
    private static final int MAX_COPIES = 1000;
    private static final int MAX_PROGRAM = 5000;

    /** All that rules see of a notice by default. */
    private static final int LONG_TEXT = 64 * 1024;

    private final String pattern;
    private final boolean plain;
    private final int programBytes;
    private final boolean costly;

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

        String tooLarge = "the pattern's counted repeats make it too large; use * or + instead";
        if (CountedRepeats.copies(pattern) > MAX_COPIES) {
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
        plain = !pattern.isEmpty() && pattern.chars().noneMatch(c -> SPECIAL.indexOf(c) >= 0);
        Program program = Program.of(regex);
        programBytes = plain ? 0 : program.bytes();
        costly = !plain && program.canExceed(Searcher.STEPS / LONG_TEXT);

        latest = new WeakReference<>(program);
    }

    /**
     * Always -1.
     *
     * @deprecated no search uses a fingerprint
     */
    @Deprecated
    @SuppressWarnings("InlineMeSuggester")
    public static long fingerprint(CharSequence text) {
        return -1;
    }

    /** Whether the pattern occurs in a text, however long it takes to tell. The fingerprint may be any number. */
    public boolean foundIn(CharSequence text, long fingerprint) {
        Searcher searcher = new Searcher();
        searcher.allow(Long.MAX_VALUE);
        return foundIn(text, fingerprint, searcher);
    }

    /** The same, within the steps that a searcher has left. If they run out, the answer is no. */
    public boolean foundIn(CharSequence text, long fingerprint, Searcher searcher) {
        return searcher.spend(1) && (plain ? searcher.finds(pattern, text) : search(text, searcher));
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
        kept = wanted && !plain ? program() : null;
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
}
