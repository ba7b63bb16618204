package dev.pghush.rules.internal.pattern;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Finds which of many literals a text has, in one pass and without regard to case. It is Aho and Corasick's automaton: a
 * trie of the literals, in which each state also knows the longest end of its own text that is a state too. When no edge
 * fits a character, the search goes on from there. All threads share it.
 *
 * <p>A state takes 18 bytes. The double-array libraries take 16 MiB while they build, which a small pod does not have.
 */
public final class LiteralTrie {
    private static final int ROOT = 0;
    private static final int NONE = -1;

    /** States are numbered level by level, so the children of one lie side by side, sorted by their letters. */
    private final char[] letters;

    private final int[] firstChild;
    private final int[] fallback;

    /** The literal that ends at a state, and the next state among its fallbacks at which one does. */
    private final int[] literal;

    private final int[] nextEnding;

    /** Most characters of most texts begin no literal, so the root's edges for ASCII are a table. */
    private final int[] fromRoot = new int[CharSet.ASCII];

    /** {@code literals} are folded, sorted, distinct and not empty. A literal's number is its place among them. */
    public LiteralTrie(List<String> literals) {
        record Node(int from, int to, int depth) {}
        int most = 1 + literals.stream().mapToInt(String::length).sum();
        letters = new char[most];
        firstChild = new int[most + 1];
        fallback = new int[most];
        literal = new int[most];
        nextEnding = new int[most];
        int states = 1;
        Deque<Node> todo = new ArrayDeque<>(List.of(new Node(0, literals.size(), 0)));
        for (int state = ROOT; !todo.isEmpty(); state++) {
            Node node = todo.remove();
            int from = node.from;
            literal[state] = from < node.to && literals.get(from).length() == node.depth ? from++ : NONE;
            nextEnding[state] = state == ROOT ? ROOT : ending(fallback[state]);
            firstChild[state] = states;
            while (from < node.to) {
                char letter = literals.get(from).charAt(node.depth);
                int to = from;
                while (to < node.to && literals.get(to).charAt(node.depth) == letter) {
                    to++;
                }
                letters[states] = letter;
                fallback[states++] = state == ROOT ? ROOT : next(fallback[state], letter);
                todo.add(new Node(from, to, node.depth + 1));
                from = to;
            }
            firstChild[state + 1] = states;
        }
        Arrays.setAll(fromRoot, c -> next(ROOT, fold((char) c)));
    }

    /** A character as literals have it. Those that are one letter in different cases fold alike. */
    public static char fold(char c) {
        if (c < CharSet.ASCII) {
            return c >= 'A' && c <= 'Z' ? (char) (c | 0x20) : c;
        }
        return Character.toLowerCase(Character.toUpperCase(c));
    }

    /** Tells the number of each literal that a text has. {@code isNew} says whether it had not heard that number yet. */
    public void search(CharSequence text, IntPredicate isNew) {
        int state = ROOT;
        for (int i = 0, length = text.length(); i < length; i++) {
            char c = text.charAt(i);
            state = state == ROOT && c < CharSet.ASCII ? fromRoot[c] : next(state, fold(c));
            // With a literal that was heard before, all that are ends of it were heard too.
            for (int at = ending(state); at != ROOT && isNew.test(literal[at]); ) {
                at = nextEnding[at];
            }
        }
    }

    private int ending(int state) {
        return literal[state] != NONE ? state : nextEnding[state];
    }

    private int next(int from, char letter) {
        for (int state = from; ; state = fallback[state]) {
            int child = Arrays.binarySearch(letters, firstChild[state], firstChild[state + 1], letter);
            if (child >= 0 || state == ROOT) {
                return Math.max(ROOT, child);
            }
        }
    }
}
