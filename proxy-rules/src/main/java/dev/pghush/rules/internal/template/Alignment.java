package dev.pghush.rules.internal.template;

import org.jspecify.annotations.Nullable;

/**
 * Makes one template of two texts. It keeps their heaviest common subsequence of tokens, and puts a placeholder wherever
 * they differ. "row 7 of Ann" and "row 12 of Bo Li" give "row &lt;n&gt; of &lt;text&gt;".
 */
final class Alignment {
    /** A word outweighs the many spaces and commas that two values can have in common by chance. */
    private static final int WORD = 64;

    private final Tokens left;
    private final Tokens right;

    /** The weight of the best subsequence from each pair of tokens to the ends. */
    private final int[][] best;

    private final StringBuilder out = new StringBuilder();

    /** Where the latest placeholder for any text begins, if no word or bracket has come since, or else -1. */
    private int openText = -1;

    private Alignment(Tokens left, Tokens right) {
        this.left = left;
        this.right = right;
        best = new int[left.count() + 1][right.count() + 1];
        for (int i = left.count() - 1; i >= 0; i--) {
            for (int j = right.count() - 1; j >= 0; j--) {
                int skipping = Math.max(best[i + 1][j], best[i][j + 1]);
                best[i][j] = same(i, j) ? Math.max(skipping, weight(i, j) + best[i + 1][j + 1]) : skipping;
            }
        }
    }

    /** The encoded template. */
    static String merge(Tokens left, Tokens right) {
        return new Alignment(left, right).walk();
    }

    private String walk() {
        int i = 0;
        int j = 0;
        int leftStart = 0;
        int rightStart = 0;
        while (i < left.count() && j < right.count()) {
            if (same(i, j) && best[i][j] == weight(i, j) + best[i + 1][j + 1]) {
                difference(leftStart, i, rightStart, j);
                openText = left.word(i) || "()[]{}".contains(left.text(i)) ? -1 : openText;
                out.append(left.text(i));
                leftStart = ++i;
                rightStart = ++j;
            } else if (best[i + 1][j] >= best[i][j + 1]) {
                i++;
            } else {
                j++;
            }
        }
        difference(leftStart, left.count(), rightStart, right.count());
        return out.toString();
    }

    /** Writes the placeholder for a stretch of tokens in which the two differ. */
    private void difference(int leftStart, int leftEnd, int rightStart, int rightEnd) {
        if (leftStart == leftEnd && rightStart == rightEnd) {
            return;
        }
        Placeholder kind = onlyKind(left, leftStart, leftEnd);
        if (kind == null || kind != onlyKind(right, rightStart, rightEnd)) {
            kind = Placeholder.TEXT;
        }
        if (Placeholder.anyText(kind)) {
            // What lies between two of these without a word in it is likely part of a value, as in "Ann Lee".
            openText = openText >= 0 ? openText : out.length();
            out.setLength(openText);
        }
        out.append(kind.encoded);
    }

    private static @Nullable Placeholder onlyKind(Tokens tokens, int start, int end) {
        return end == start + 1 ? tokens.kind(start) : null;
    }

    private boolean same(int i, int j) {
        boolean inside = i >= 0 && j >= 0 && i < left.count() && j < right.count();
        return inside && !left.placeholder(i) && !right.placeholder(j) && left.hash(i) == right.hash(j);
    }

    /** Of the spaces that could be paired, those beside other common tokens or at an end belong together. */
    private int weight(int i, int j) {
        boolean first = i == 0 && j == 0;
        boolean last = i == left.count() - 1 && j == right.count() - 1;
        return (left.word(i) && left.kind(i) == null ? WORD : 1)
                + (first || same(i - 1, j - 1) ? 2 : 0)
                + (last || same(i + 1, j + 1) ? 2 : 0);
    }
}
