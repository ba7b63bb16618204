package dev.pghush.rules.internal.pattern;

import static java.util.Comparator.comparing;

import com.google.re2j.Pattern;
import dev.pghush.rules.internal.pattern.Program.Instruction;
import dev.pghush.rules.internal.pattern.Program.Op;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Finds texts that every match of a program must contain, without regard to case. For {@code (?i)job7 \d+ (started|done)}
 * it finds two needs: "job7 ", and one of " started" and " done".
 *
 * <p>Some instructions lie on every way from the start to the match. From each of those, it spells out all ways onward for
 * as long as they take single letters. Any match goes one of those ways, and so it has one of those spellings.
 */
public final class RequiredLiterals {
    /** The most needs that a program is given. */
    public static final int MAX_NEEDS = 4;

    private static final int MAX_SPELLINGS = 16;
    private static final int MAX_LENGTH = 32;
    private static final int MIN_LENGTH = 2;

    /** So far a way has read these letters, and it is at this instruction. */
    private record Way(String letters, int at) {}

    private final Instruction[] instructions;

    /** The instructions that a need has passed already. */
    private final BitSet passed = new BitSet();

    private RequiredLiterals(Program program) {
        instructions = program.instructions;
    }

    /** The needs, the most telling first. A text can match only if it has at least one literal of each. */
    public static List<List<String>> of(String pattern) {
        Program program = Program.of(Pattern.compile(pattern));
        RequiredLiterals search = new RequiredLiterals(program);
        List<List<String>> needs = new ArrayList<>();
        for (int unavoidable : search.unavoidable(program.start)) {
            if (!search.passed.get(unavoidable)) {
                needs.add(search.spellings(unavoidable));
            }
        }
        return needs.stream()
                .filter(need -> shortest(need) >= MIN_LENGTH)
                .distinct()
                .sorted(comparing(RequiredLiterals::shortest).reversed())
                .limit(MAX_NEEDS)
                .toList();
    }

    private static int shortest(List<String> need) {
        return need.stream().mapToInt(String::length).min().orElse(0);
    }

    /** The instructions on one way to the match that no detour from an earlier one gets around. */
    private List<Integer> unavoidable(int start) {
        List<Integer> way = wayToMatch(start);
        int[] place = new int[instructions.length];
        Arrays.fill(place, -1);
        IntStream.range(0, way.size()).forEach(i -> place[way.get(i)] = i);
        List<Integer> found = new ArrayList<>();
        BitSet seen = new BitSet();
        int furthest = 0;
        for (int i = 0; i < way.size(); i++) {
            if (furthest == i) {
                found.add(way.get(i));
            }
            for (Deque<Integer> todo = new ArrayDeque<>(successors(way.get(i))); !todo.isEmpty(); ) {
                int at = todo.pop();
                if (place[at] >= 0 || instructions[at].op() == Op.MATCH) {
                    furthest = Math.max(furthest, place[at] >= 0 ? place[at] : way.size());
                } else if (!seen.get(at)) {
                    seen.set(at);
                    todo.addAll(successors(at));
                }
            }
        }
        return found;
    }

    /** A shortest one, or none if the program never matches. */
    private List<Integer> wayToMatch(int start) {
        Map<Integer, Integer> cameFrom = new HashMap<>(Map.of(start, -1));
        for (Deque<Integer> todo = new ArrayDeque<>(List.of(start)); !todo.isEmpty(); ) {
            int at = todo.remove();
            if (instructions[at].op() == Op.MATCH) {
                Deque<Integer> way = new ArrayDeque<>();
                for (int back = at; back >= 0; back = cameFrom.getOrDefault(back, -1)) {
                    way.push(back);
                }
                return List.copyOf(way);
            }
            successors(at).stream()
                    .filter(next -> cameFrom.putIfAbsent(next, at) == null)
                    .forEach(todo::add);
        }
        return List.of();
    }

    /** All ways onward grow by a letter in each round, until they are too many or too long. */
    private List<String> spellings(int from) {
        Set<String> ended = new TreeSet<>();
        Set<Way> ways = Set.of(new Way("", from));
        for (int length = 0; length < MAX_LENGTH && !ways.isEmpty(); length++) {
            Set<Way> longer = new HashSet<>();
            Set<String> ending = new HashSet<>();
            BitSet reading = new BitSet();
            for (Way way : ways) {
                for (int at : readersFrom(way.at, reading)) {
                    int letter = instructions[at].characters().letter();
                    if (letter < 0) {
                        ending.add(way.letters);
                    } else {
                        longer.add(new Way(way.letters + (char) letter, instructions[at].next()));
                    }
                }
            }
            if (ending.contains("") || ended.size() + ending.size() + longer.size() > MAX_SPELLINGS) {
                break;
            }
            ended.addAll(ending);
            // Whoever has the shorter spelling needs no longer one.
            longer.removeIf(way -> ending.contains(way.letters.substring(0, way.letters.length() - 1)));
            ways = longer;
            // Once a way has ended, what the others read may make a better need of its own.
            if (ended.isEmpty()) {
                passed.or(reading);
            }
        }
        ways.forEach(way -> ended.add(way.letters));
        return List.copyOf(ended);
    }

    /** The instructions that read a character or match, and that follow from one without reading. It marks all that it meets. */
    private List<Integer> readersFrom(int from, BitSet onTheWay) {
        List<Integer> readers = new ArrayList<>();
        Set<Integer> seen = new HashSet<>(List.of(from));
        for (Deque<Integer> todo = new ArrayDeque<>(seen); !todo.isEmpty(); ) {
            int at = todo.pop();
            onTheWay.set(at);
            if (instructions[at].op() == Op.CHARACTER || instructions[at].op() == Op.MATCH) {
                readers.add(at);
            } else {
                successors(at).stream().filter(seen::add).forEach(todo::push);
            }
        }
        return readers;
    }

    private List<Integer> successors(int at) {
        Instruction each = instructions[at];
        return switch (each.op()) {
            case SPLIT -> List.of(each.next(), each.argument());
            case MATCH -> List.of();
            case CHARACTER, ASSERT -> List.of(each.next());
        };
    }
}
