package dev.pghush.core.internal.tally;

import static java.util.Comparator.comparingLong;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The heaviest rows of a thread, a replica or a fleet.
 *
 * @param rows the largest first
 * @param unlistedBytes the most that a key which is not among them can have sent
 */
public record Ranking<R extends Row<R>>(List<R> rows, long unlistedBytes) {
    /** Puts the rows in order. */
    public Ranking {
        rows = rows.stream()
                .sorted(comparingLong((R row) -> -row.bytes()).thenComparing(Row::key))
                .toList();
    }

    /**
     * Adds up rankings, to one row for each key.
     *
     * <p>A row's error is the most that the parts together can have missed of it: its own error in each part that lists it,
     * and the unlisted bytes of each part that does not. With unlisted bytes of 10 and 7, a row that only the first part
     * lists, with an error of 4, has an error of 4 + 7.
     */
    public static <R extends Row<R>> Ranking<R> merge(List<Ranking<R>> parts) {
        Map<String, R> sums = new HashMap<>();
        Map<String, Long> unlistedWhereListed = new HashMap<>();
        for (Ranking<R> part : parts) {
            Set<String> listed = new HashSet<>();
            for (R row : part.rows) {
                String key = row.key();
                sums.merge(key, row, Row::plus);
                if (listed.add(key)) {
                    unlistedWhereListed.merge(key, part.unlistedBytes, Long::sum);
                }
            }
        }
        long unlisted = parts.stream().mapToLong(Ranking::unlistedBytes).sum();
        List<R> rows = new ArrayList<>();
        sums.forEach((key, sum) -> rows.add(sum.plusError(unlisted - unlistedWhereListed.getOrDefault(key, 0L))));
        return new Ranking<>(rows, unlisted);
    }

    /** Only the largest so many rows. The others then count as unlisted. */
    public Ranking<R> first(int count) {
        long largestLeftOut = rows.stream()
                .skip(count)
                .mapToLong(row -> row.bytes() + row.errorBytes())
                .max()
                .orElse(0);
        return new Ranking<>(rows.stream().limit(count).toList(), Math.max(unlistedBytes, largestLeftOut));
    }
}
