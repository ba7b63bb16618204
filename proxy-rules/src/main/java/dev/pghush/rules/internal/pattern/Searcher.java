package dev.pghush.rules.internal.pattern;

import dev.pghush.rules.internal.pattern.Program.Instruction;
import dev.pghush.rules.internal.pattern.Program.Op;

/**
 * Runs programs over texts, and counts the work against what one notice may cost. A step is one instruction at one
 * position, which takes a few nanoseconds. So the same notice always gets the same verdict, however busy the machine.
 *
 * <p>The search is Thompson's: it reads the text once, and keeps the set of all instructions that a match could have
 * come to. One thread reuses a searcher for all programs, and it allocates only to grow to the largest of them.
 */
public final class Searcher {
    /** The steps that all rules together may take for one notice. */
    public static final int STEPS = 2_000_000;

    /** How many characters a plain scan passes in the time of a step. */
    private static final int SCANNED_PER_STEP = 4;

    /** A text such as "aaaa..." can almost match a literal everywhere, so a scan counts its steps on the way too. */
    private static final int MAX_UNCOUNTED = 4096;

    private static final int OUTSIDE = -1;

    private long stepsLeft = STEPS;
    private boolean gaveUp;

    /** A stack of the instructions to try at this position. */
    private int[] todo = {};

    /** The instructions to try at the next position. */
    private int[] waiting = {};

    /** For each instruction, the round in which it was last tried. Each position of each search is a new round. */
    private long[] tried = {};

    private long round;

    /** Starts to count afresh. */
    public void allow(long steps) {
        stepsLeft = steps;
        gaveUp = false;
    }

    /** Counts steps, and says whether they were there. Once they were not, they never are until {@link #allow}. */
    public boolean spend(long steps) {
        stepsLeft -= steps;
        if (stepsLeft < 0) {
            gaveUp = true;
            return false;
        }
        return true;
    }

    /** Whether some work was refused since this was last asked, so that a "no" may have been wrong. */
    public boolean gaveUp() {
        if (!gaveUp) {
            return false;
        }
        gaveUp = false;
        return true;
    }

    /** Whether the program matches somewhere in the text. If the steps run out first, the answer is no. */
    public boolean finds(Program program, CharSequence text) {
        makeRoom(program.instructions.length);
        int length = text.length();
        int before = OUTSIDE;
        int count = 0;
        for (int at = 0; ; ) {
            if (count == 0 && !program.anchored) {
                int from = at;
                at = nextOpening(program, text, at);
                if (at > from) {
                    before = text.charAt(at - 1);
                    stepsLeft -= (at - from) / SCANNED_PER_STEP;
                }
            }
            if (at == 0 || !program.anchored) {
                todo[count++] = program.start;
            }
            int c = at < length ? Character.codePointAt(text, at) : OUTSIDE;
            count = advance(program.instructions, count, before, c);
            if (count < 0) {
                return true;
            } else if (c == OUTSIDE || (count == 0 && program.anchored) || !spend(1)) {
                return false;
            }
            before = c;
            at += Character.charCount(c);
        }
    }

    /** The same for a plain text, which is not empty. */
    public boolean finds(String literal, CharSequence text) {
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
                    return spend((at + compared) / SCANNED_PER_STEP);
                } else if (compared > MAX_UNCOUNTED) {
                    if (!spend(compared / SCANNED_PER_STEP)) {
                        return false;
                    }
                    compared = 0;
                }
            }
        }
        spend((text.length() + compared) / SCANNED_PER_STEP);
        return false;
    }

    /**
     * Tries the first {@code count} instructions of {@link #todo} on a character, and leaves there those for the next.
     *
     * @return how many those are, or -1 for a match
     */
    private int advance(Instruction[] instructions, int count, int before, int c) {
        int[] stack = todo;
        int[] next = waiting;
        long now = ++round;
        int found = 0;
        int steps = 0;
        for (int top = count; top > 0; steps++) {
            int at = stack[--top];
            if (tried[at] == now) {
                continue;
            }
            tried[at] = now;
            Instruction each = instructions[at];
            if (each.op() == Op.CHARACTER) {
                if (c != OUTSIDE && each.characters().contains(c)) {
                    next[found++] = each.next();
                }
            } else if (each.op() == Op.SPLIT) {
                stack[top++] = each.next();
                stack[top++] = each.argument();
            } else if (each.op() == Op.MATCH) {
                found = -1;
                break;
            } else if (each.argument() == 0 || (each.argument() & ~marks(before, c)) == 0) {
                stack[top++] = each.next();
            }
        }
        stepsLeft -= steps;
        todo = next;
        waiting = stack;
        return found;
    }

    private static int nextOpening(Program program, CharSequence text, int from) {
        for (int at = from; at < text.length(); at++) {
            char c = text.charAt(at);
            if (c >= CharSet.ASCII || program.opens[c]) {
                return at;
            }
        }
        return text.length();
    }

    /** What holds at the position between two characters. */
    private static int marks(int before, int after) {
        return (before == OUTSIDE ? Program.BEGIN_TEXT | Program.BEGIN_LINE : 0)
                | (before == '\n' ? Program.BEGIN_LINE : 0)
                | (after == OUTSIDE ? Program.END_TEXT | Program.END_LINE : 0)
                | (after == '\n' ? Program.END_LINE : 0)
                | (inWord(before) == inWord(after) ? Program.NO_WORD_BOUNDARY : Program.WORD_BOUNDARY);
    }

    private static boolean inWord(int c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    }

    private void makeRoom(int instructions) {
        if (tried.length < instructions) {
            tried = new long[instructions];
            // The stack starts with one entry for each instruction at most, and only a SPLIT makes it one higher.
            todo = new int[2 * instructions + 1];
            waiting = new int[todo.length];
        }
    }
}
