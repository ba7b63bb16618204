package dev.pghush.rules.internal.config;

import com.typesafe.config.ConfigValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Collects mistakes, so that they can all be reported at once. */
public final class Problems {
    static final int MAX = 100;

    private record Problem(int line, String text) {}

    private final List<Problem> found = new ArrayList<>();
    private int count;

    /** Where a value came from: a file and a line, a variable or a flag. */
    static String where(ConfigValue value) {
        return value.origin().description().replaceFirst("^merge of ", "").replaceFirst(": (\\d+).*", ":$1");
    }

    public void add(ConfigValue at, String problem) {
        found.add(new Problem(at.origin().lineNumber(), where(at) + ": " + problem));
        count++;
        // Only the first in the file are shown, and a file can have one in every few bytes.
        if (found.size() == 2 * MAX) {
            found.sort(Comparator.comparingInt(Problem::line));
            found.subList(MAX, found.size()).clear();
        }
    }

    public void throwIfAny() throws ConfigException {
        if (!found.isEmpty()) {
            Stream<String> first = found.stream()
                    .sorted(Comparator.comparingInt(Problem::line))
                    .map(Problem::text)
                    .limit(MAX);
            throw new ConfigException(
                    Stream.concat(first, count > MAX ? Stream.of("and " + (count - MAX) + " more") : Stream.empty())
                            .toList());
        }
    }
}
