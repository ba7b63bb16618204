package dev.pghush.rules.internal.pattern;

import com.google.re2j.Pattern;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.stream.Stream;

/** A compiled pattern: a nondeterministic automaton, which a {@link Searcher} runs. All threads share it. */
public final class Program {
    // What an ASSERT can ask of a position, with RE2/J's numbers.
    static final int BEGIN_LINE = 1;
    static final int END_LINE = 2;
    static final int BEGIN_TEXT = 4;
    static final int END_TEXT = 8;
    static final int WORD_BOUNDARY = 16;
    static final int NO_WORD_BOUNDARY = 32;

    private static final int INSTRUCTION_BYTES = 36;
    private static final int BASE_BYTES = 224;

    enum Op {
        /** Takes one of {@code characters}, and goes on at {@code next}. */
        CHARACTER,
        /** Goes on both at {@code next} and at {@code argument}. */
        SPLIT,
        /** Goes on at {@code next} if the position has all the marks in {@code argument}. */
        ASSERT,
        MATCH
    }

    record Instruction(Op op, int next, int argument, CharSet characters) {}

    final Instruction[] instructions;
    final int start;

    /** Whether a match can only begin where the text does. */
    final boolean anchored;

    /** For each ASCII character, whether a match can begin at it. */
    final boolean[] opens = new boolean[CharSet.ASCII];

    Program(Instruction[] instructions, int start, boolean anchored) {
        this.instructions = instructions;
        this.start = start;
        this.anchored = anchored;
        reachedWithoutReading(onlyStart()).stream()
                .mapToObj(at -> instructions[at])
                .forEach(first -> {
                    for (int c = 0; c < opens.length; c++) {
                        opens[c] |= first.op == Op.MATCH || first.characters.contains(c);
                    }
                });
    }

    /** The program of a pattern. */
    public static Program of(Pattern pattern) {
        return Re2jReader.read(pattern);
    }

    /** About how much heap it takes. */
    public int bytes() {
        return BASE_BYTES
                + INSTRUCTION_BYTES * instructions.length
                + Stream.of(instructions)
                        .map(Instruction::characters)
                        .distinct()
                        .mapToInt(CharSet::bytes)
                        .sum();
    }

    /**
     * Whether a long text can make it take more than so many steps for a character. This supposes a text whose every
     * character fits everywhere. It does not count the letters of words, since a real text is in few of them at once.
     */
    public boolean canExceed(int stepsEach) {
        BitSet waiting = onlyStart();
        for (int position = 0; position < instructions.length && !waiting.isEmpty(); position++) {
            BitSet next = anchored ? new BitSet() : onlyStart();
            BitSet reached = reachedWithoutReading(waiting);
            int steps = 0;
            for (int at = reached.nextSetBit(0); at >= 0; at = reached.nextSetBit(at + 1)) {
                Instruction each = instructions[at];
                if (each.op == Op.CHARACTER) {
                    next.set(each.next);
                }
                steps += each.op == Op.SPLIT || each.characters.wide() ? 1 : 0;
            }
            if (steps > stepsEach) {
                return true;
            } else if (next.equals(waiting)) {
                return false;
            }
            waiting = next;
        }
        return false;
    }

    private BitSet onlyStart() {
        BitSet set = new BitSet();
        set.set(start);
        return set;
    }

    /** These instructions and all that follow from them at one position, if every ASSERT holds. */
    private BitSet reachedWithoutReading(BitSet from) {
        BitSet reached = new BitSet();
        Deque<Integer> todo = new ArrayDeque<>();
        from.stream().forEach(todo::push);
        while (!todo.isEmpty()) {
            int at = todo.pop();
            if (!reached.get(at)) {
                reached.set(at);
                Instruction each = instructions[at];
                if (each.op == Op.SPLIT) {
                    todo.push(each.argument);
                }
                if (each.op == Op.SPLIT || each.op == Op.ASSERT) {
                    todo.push(each.next);
                }
            }
        }
        return reached;
    }
}
