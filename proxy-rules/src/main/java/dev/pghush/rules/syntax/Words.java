package dev.pghush.rules.syntax;

import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;

/** Keywords, in any letter case and with either of hyphen and underscore. */
public final class Words {
    private Words() {}

    /** The one spelling of a keyword that the docs use. */
    public static String normal(String word) {
        return word.strip().toLowerCase(Locale.ROOT).replace('_', '-').replace(' ', '-');
    }

    /** The keyword for a constant. */
    public static String of(Enum<?> constant) {
        return normal(constant.name());
    }

    /** The constant that a keyword names. */
    public static <E extends Enum<E>> E parse(String word, Class<E> type) {
        return parse(word, EnumSet.allOf(type));
    }

    /** The constant among these that a keyword names. */
    public static <E extends Enum<E>> E parse(String word, Set<E> allowed) {
        List<String> words = allowed.stream().map(Words::of).toList();
        return List.copyOf(allowed).get(words.indexOf(oneOf(word, words)));
    }

    /** The keyword among these that was meant. */
    public static String oneOf(String word, List<String> allowed) {
        if (!allowed.contains(normal(word))) {
            throw new IllegalArgumentException(choices(word, allowed));
        }
        return normal(word);
    }

    /** A yes or a no. */
    public static boolean truth(String word) {
        return List.of("true", "on", "yes").contains(oneOf(word, List.of("true", "false", "on", "off", "yes", "no")));
    }

    /** Lists what is allowed in place of a word, and names the nearest if one is near. */
    public static String choices(String word, Collection<String> allowed) {
        String typed = normal(word.substring(0, Math.min(word.length(), 64)));
        String guess = allowed.stream()
                .filter(candidate -> distance(typed, candidate) <= Math.max(2, candidate.length() / 3)
                        || (typed.length() > 2 && candidate.startsWith(typed)))
                .min(Comparator.comparingInt(candidate -> distance(typed, candidate)))
                .map(candidate -> "did you mean \"" + candidate + "\"? ")
                .orElse("");
        return guess + (guess.isEmpty() ? "allowed: " : "Allowed: ") + String.join(", ", allowed);
    }

    /** Levenshtein's distance. */
    private static int distance(String a, String b) {
        int[] row = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 0; i < a.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int replaced = diagonal + (a.charAt(i) == b.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[b.length()];
    }
}
