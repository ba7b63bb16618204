package dev.pghush.rules.internal.pattern;

import static java.util.Objects.requireNonNull;

import com.google.re2j.Pattern;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.IdentityHashMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Copies the program out of a pattern that RE2/J has compiled. RE2/J's own matcher can be neither metered nor stopped,
 * and its program is not public, so this goes by reflection. TextTest holds the copy to RE2/J's answers.
 */
final class Re2jReader {
    // The numbers of RE2/J's instructions, and its flag for a character in any case.
    private static final int ALT = 1;
    private static final int ALT_MATCH = 2;
    private static final int CAPTURE = 3;
    private static final int EMPTY_WIDTH = 4;
    private static final int FAIL = 5;
    private static final int MATCH = 6;
    private static final int NOP = 7;
    private static final int RUNE = 8;
    private static final int RUNE_ANY_NOT_NL = 11;
    private static final int FOLD_CASE = 1;

    private static final Field RE2 = field("Pattern", "re2");
    private static final Field PROG = field("RE2", "prog");
    private static final Field CONDITION = field("RE2", "cond");
    private static final Field INSTRUCTIONS = field("Prog", "inst");
    private static final Field START = field("Prog", "start");
    private static final Field OP = field("Inst", "op");
    private static final Field OUT = field("Inst", "out");
    private static final Field ARG = field("Inst", "arg");
    private static final Field RUNES = field("Inst", "runes");
    private static final Method NEXT_CASE = nextCase();

    private Re2jReader() {}

    static Program read(Pattern pattern) {
        try {
            Object re2 = RE2.get(pattern);
            Object prog = PROG.get(re2);
            Object[] from = (Object[]) INSTRUCTIONS.get(prog);
            Program.Instruction[] to = new Program.Instruction[pattern.programSize()];
            // The copies of a counted repeat share one array, and so do their translations.
            IdentityHashMap<int[], CharSet> sets = new IdentityHashMap<>();
            for (int i = 0; i < to.length; i++) {
                to[i] = instruction(from[i], sets);
            }
            return new Program(to, START.getInt(prog), (CONDITION.getInt(re2) & Program.BEGIN_TEXT) != 0);
        } catch (ReflectiveOperationException e) {
            throw unknownRelease(e);
        }
    }

    private static Program.Instruction instruction(Object from, IdentityHashMap<int[], CharSet> sets)
            throws ReflectiveOperationException {
        int op = OP.getInt(from);
        int out = OUT.getInt(from);
        int arg = ARG.getInt(from);
        if (op >= RUNE && op <= RUNE_ANY_NOT_NL) {
            int[] runes = (int[]) RUNES.get(from);
            if (!sets.containsKey(runes)) {
                sets.put(runes, new CharSet(runes.length == 1 ? cases(runes[0], (arg & FOLD_CASE) != 0) : runes));
            }
            return new Program.Instruction(Program.Op.CHARACTER, out, 0, requireNonNull(sets.get(runes)));
        }
        return switch (op) {
            case ALT, ALT_MATCH -> new Program.Instruction(Program.Op.SPLIT, out, arg, CharSet.NONE);
            case EMPTY_WIDTH -> new Program.Instruction(Program.Op.ASSERT, out, arg, CharSet.NONE);
            case CAPTURE, NOP -> new Program.Instruction(Program.Op.ASSERT, out, 0, CharSet.NONE);
            case FAIL -> new Program.Instruction(Program.Op.CHARACTER, 0, 0, CharSet.NONE);
            case MATCH -> new Program.Instruction(Program.Op.MATCH, 0, 0, CharSet.NONE);
            default -> throw new IllegalStateException("RE2/J has an unknown instruction: " + op);
        };
    }

    /** The ranges for one character, alone or in each of its cases. */
    private static int[] cases(int character, boolean anyCase) throws ReflectiveOperationException {
        SortedSet<Integer> all = new TreeSet<>();
        int next = character;
        while (all.add(next) && anyCase) {
            next = (Integer) NEXT_CASE.invoke(null, next);
        }
        return all.stream().flatMapToInt(each -> IntStream.of(each, each)).toArray();
    }

    private static Field field(String type, String name) {
        try {
            return opened(Class.forName("com.google.re2j." + type).getDeclaredField(name));
        } catch (ReflectiveOperationException e) {
            throw unknownRelease(e);
        }
    }

    private static Method nextCase() {
        try {
            return opened(Class.forName("com.google.re2j.Unicode").getDeclaredMethod("simpleFold", int.class));
        } catch (ReflectiveOperationException e) {
            throw unknownRelease(e);
        }
    }

    private static <T extends AccessibleObject> T opened(T member) {
        member.setAccessible(true);
        return member;
    }

    private static LinkageError unknownRelease(ReflectiveOperationException cause) {
        return new LinkageError("this is not the release of RE2/J that pghush was built with", cause);
    }
}
