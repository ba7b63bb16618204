package dev.pghush.rules.internal.engine;

import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.rules.Rule;
import dev.pghush.rules.internal.pattern.LiteralTrie;
import dev.pghush.rules.internal.pattern.RequiredLiterals;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.match.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/**
 * Tells in one pass over a notice which rules cannot match it, because it lacks a literal that their patterns need. The
 * other rules are then tried as ever, so this saves time and changes no match. All threads share it.
 *
 * <p>Each need of each rule is a bit. All are set at first, and a literal that is found clears those of the needs that it
 * meets. A rule with a bit left cannot match.
 */
final class Prefilter {
    private static final Map<MatchKey, Field> FIELDS = new EnumMap<>(
            Map.of(MatchKey.MESSAGE, Field.MESSAGE, MatchKey.DETAIL, Field.DETAIL, MatchKey.CONTEXT, Field.CONTEXT));

    /** The pass takes none of a notice's steps, so it has a bound of its own. */
    private static final int MAX_TEXT = 64 * 1024;

    private static final int LETTER_BYTES = 32;

    /**
     * The literals for one field.
     *
     * @param meets for each literal, the bits of the needs that it meets
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Index(Field field, LiteralTrie trie, int[][] meets) {}

    private final int words;
    private final BitSet covered = new BitSet();
    private final long[] needs;
    private final Index[] indexes;

    Prefilter(List<Rule> rules) {
        words = (rules.size() + Long.SIZE - 1) / Long.SIZE;
        needs = new long[RequiredLiterals.MAX_NEEDS * words];
        Map<Field, TreeMap<String, List<Integer>>> literals = new EnumMap<>(Field.class);
        long room = HeapShares.PATTERNS / LETTER_BYTES;
        for (int rule = 0; rule < rules.size(); rule++) {
            int slot = 0;
            for (Map.Entry<MatchKey, Field> key : FIELDS.entrySet()) {
                for (List<String> need : needs(rules.get(rule).match().terms().getOrDefault(key.getKey(), List.of()))) {
                    int letters = need.stream().mapToInt(String::length).sum();
                    if (slot < RequiredLiterals.MAX_NEEDS && letters <= room) {
                        room -= letters;
                        int bit = slot++ * words * Long.SIZE + rule;
                        needs[bit / Long.SIZE] |= 1L << bit;
                        covered.set(rule);
                        need.forEach(text -> literals.computeIfAbsent(key.getValue(), any -> new TreeMap<>())
                                .computeIfAbsent(text, any -> new ArrayList<>())
                                .add(bit));
                    }
                }
            }
        }

        indexes = literals.entrySet().stream()
                .map(each -> new Index(
                        each.getKey(),
                        new LiteralTrie(List.copyOf(each.getValue().keySet())),
                        each.getValue().values().stream()
                                .map(bits -> bits.stream().mapToInt(bit -> bit).toArray())
                                .toArray(int[][]::new)))
                .toArray(Index[]::new);
    }

    /** Whether it can tell anything of a rule, by its place in the list. */
    boolean covers(int rule) {
        return covered.get(rule);
    }

    /** If any of several patterns will do, a text needs a literal of the first need of one of them. */
    private static List<List<String>> needs(List<Term> patterns) {
        List<List<List<String>>> any = patterns.stream()
                .map(pattern -> RequiredLiterals.of(pattern.toString()))
                .toList();
        if (any.size() == 1) {
            return any.get(0);
        }
        return any.isEmpty() || any.contains(List.of())
                ? List.of()
                : List.of(any.stream().flatMap(needs -> needs.get(0).stream()).toList());
    }

    /** One thread's work space. It allocates only to grow. */
    static final class Pass implements IntPredicate {
        private long[] unmet = {};
        private long[] heardIn = {};
        private int[][] meets = {};
        private long round;

        /** A bit for each rule that cannot match a notice. The array is valid until the next call. */
        long[] hopeless(Prefilter filter, Notice notice) {
            if (unmet.length < filter.needs.length) {
                unmet = new long[filter.needs.length];
            }
            System.arraycopy(filter.needs, 0, unmet, 0, filter.needs.length);
            for (Index index : filter.indexes) {
                CharSequence text = notice.text(index.field);
                if (text != null && text.length() > MAX_TEXT) {
                    Arrays.fill(unmet, 0);
                    return unmet;
                } else if (text != null) {
                    round++;
                    meets = index.meets;
                    heardIn = heardIn.length < meets.length ? new long[meets.length] : heardIn;
                    index.trie.search(text, this);
                }
            }
            for (int word = filter.words; word < filter.needs.length; word++) {
                unmet[word % filter.words] |= unmet[word];
            }
            return unmet;
        }

        @Override
        public boolean test(int literal) {
            if (heardIn[literal] == round) {
                return false;
            }
            heardIn[literal] = round;
            for (int bit : meets[literal]) {
                unmet[bit / Long.SIZE] &= ~(1L << bit);
            }
            return true;
        }
    }
}
