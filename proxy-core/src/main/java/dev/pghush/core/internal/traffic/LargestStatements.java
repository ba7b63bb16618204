package dev.pghush.core.internal.traffic;

import static java.util.stream.Collectors.groupingBy;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Gives the largest statements a series each. A statement that grows large takes the place of one that has fallen behind,
 * however late it began. It reads the loops' tables without a lock, a moment late, and one thread at a time may call it.
 *
 * <p>A series is fed what its tallies have gained, and is not their sum. So it never falls when a table lets one of them go,
 * and a statement that comes back does not bring its old bytes a second time.
 */
public final class LargestStatements {
    /** So many get a series, and keep it while they are among twice as many. Else those at the edge would come and go. */
    private static final int ADMITTED = 50;

    private record Key(String route, String database, long id) {}

    private final List<TrafficTable> tables = new CopyOnWriteArrayList<>();
    private Map<Key, Count> shown = Map.of();

    /** Reads this table too, and returns it. */
    public TrafficTable watch(TrafficTable table) {
        tables.add(table);
        return table;
    }

    /** The present series, by the name of their route. */
    public Map<String, Map<Series, Count>> series() {
        Map<Key, List<StatementTally>> tallies = tables.stream()
                .flatMap(table -> table.statements.tallies().stream())
                .collect(groupingBy(tally -> new Key(tally.who.route(), tally.who.database(), tally.statement.id())));
        // The bytes are read once, because they grow while the statements are sorted.
        List<Map.Entry<Long, Key>> largest = tallies.entrySet().stream()
                .map(each -> Map.entry(
                        -each.getValue().stream()
                                .mapToLong(StatementTally::bytes)
                                .sum(),
                        each.getKey()))
                .sorted(Map.Entry.comparingByKey())
                .limit(2L * ADMITTED)
                .toList();
        Map<Key, Count> next = new HashMap<>();
        Map<String, Map<Series, Count>> byRoute = new HashMap<>();
        for (int rank = 0; rank < largest.size(); rank++) {
            Key key = largest.get(rank).getValue();
            if (rank < ADMITTED || shown.containsKey(key)) {
                Count count = shown.getOrDefault(key, new Count());
                tallies.getOrDefault(key, List.of()).forEach(tally -> publish(tally, count));
                next.put(key, count);
                byRoute.computeIfAbsent(key.route, any -> new HashMap<>())
                        .put(
                                new Series(
                                        Measure.STATEMENT,
                                        List.of(key.database, HexFormat.of().toHexDigits(key.id))),
                                count);
            }
        }
        shown = next;
        return byRoute;
    }

    private static void publish(StatementTally tally, Count series) {
        long calls = tally.calls - tally.published.events();
        long bytes = tally.bytes() - tally.published.bytes();
        tally.published.add(calls, bytes);
        series.add(calls, bytes);
    }
}
