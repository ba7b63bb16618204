package dev.pghush.core.internal.traffic;

import static java.util.Comparator.comparingLong;

import dev.pghush.core.count.Count;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.policy.SessionIdentity;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The running counts of one statement for one route, user, database and application, on one event loop. */
final class StatementTally extends HeavyHitters.Tally {
    /** With its statement, its session's names, and its place in the table. Its columns and callers come from a quota. */
    static final int HEAP_BYTES = 1536;

    private static final int MAX_RESULTS = 6;
    private static final int CALLER_BYTES = 640;

    /** A caller with less than a twentieth of the bytes is not named, since it would look as guilty as the others. */
    private static final int CALLERS_SHARE = 20;

    /** The tags of a comment, and the bytes of the calls that had them. */
    static final class Caller {
        Map<String, String> tags = Map.of();
        long bytes;
    }

    final long[] parts = new long[Part.OTHER.ordinal() + 1];
    long calls;
    long emptyCalls;
    long rows;
    long descriptions;
    long requestBytes;
    boolean evicted;

    /** What {@link LargestStatements} has put into a series so far. Only its thread uses this. */
    final Count published = new Count();

    final Statement statement;
    final SessionIdentity who;
    private final TrafficTable table;

    /** The one that was described last stands last. */
    private final List<ColumnCounts> results = new ArrayList<>(0);

    private final List<Caller> callers = new ArrayList<>(0);
    private final Map<String, Count> errors = new TreeMap<>();
    private long held;

    /** The bytes of the long messages that have begun and not ended. */
    private long expected;

    /** Its size when it last found no memory among the smaller statements. */
    private long refusedAt;

    // The hash of its latest description, and whether there was another.
    private long latestHash;
    private boolean severalResults;

    StatementTally(Statement statement, SessionIdentity who, TrafficTable table) {
        this.statement = statement;
        this.who = who;
        this.table = table;
    }

    /** Whether the statement is known to give rows. */
    boolean hasColumns() {
        return descriptions > 0 || parts[Part.ROW_FRAMING.ordinal()] > 0 || table.descriptions.has(statement.id());
    }

    /** A long message begins, or with a negative number ends. It weighs at once, or newcomers would push its statement out meanwhile. */
    void expect(int bytes) {
        expected += bytes;
        table.statements.expect(this, bytes);
    }

    /** The server has described the rows that come next. */
    void described(ByteBuf bytes, int body, int seen, Charset charset) {
        long hash = Description.hash(bytes, body, seen);
        severalResults |= descriptions++ > 0 && hash != latestHash;
        latestHash = hash;
        for (int i = results.size() - 1; i >= 0; i--) {
            if (results.get(i).hash == hash) {
                results.add(results.remove(i));
                return;
            }
        }
        // The same columns of another table, or in another format, are still the same result.
        Description description = Description.read(bytes, body, seen, charset);
        table.descriptions.put(statement.id(), description);
        ColumnCounts known = null;
        for (int i = 0; i < results.size(); i++) {
            known = description.equals(results.get(i).description) ? results.get(i) : known;
        }
        if (known != null) {
            results.remove(known);
            results.add(known);
        }
        ColumnCounts result = known != null
                ? known
                : addResult(description, description.names().size());
        if (result != null) {
            result.hash = hash;
        }
    }

    /** Where the columns of a row are counted, if anywhere. Some drivers have a statement described only once. */
    @Nullable
    ColumnCounts resultFor(int columns) {
        for (int i = results.size() - 1; i >= 0; i--) {
            if (results.get(i).bytes.length == columns) {
                return results.get(i);
            }
        }
        Description remembered = table.descriptions.get(statement.id());
        return addResult(remembered != null && remembered.names().size() == columns ? remembered : null, columns);
    }

    /** Where the bytes for these tags are counted, if anywhere. A new caller takes the place and the count of the smallest. */
    @Nullable
    Caller caller(Map<String, String> tags) {
        Caller smallest = null;
        for (int i = 0; i < callers.size(); i++) {
            Caller known = callers.get(i);
            if (known.tags.equals(tags)) {
                return known;
            }
            smallest = smallest == null || known.bytes < smallest.bytes ? known : smallest;
        }
        if (callers.size() < StatementRow.MAX_CALLERS && take(CALLER_BYTES)) {
            smallest = new Caller();
            callers.add(smallest);
        }
        if (smallest != null) {
            smallest.tags = tags;
        }
        return smallest;
    }

    void failed(String sqlState, int bytes) {
        if (errors.size() == StatementRow.MAX_ERRORS && !errors.containsKey(sqlState)) {
            errors.remove(Collections.min(
                            errors.entrySet(),
                            comparingLong(each -> each.getValue().events()))
                    .getKey());
        }
        errors.computeIfAbsent(sqlState, any -> new Count()).add(1, bytes);
    }

    StatementRow row() {
        long values = parts[Part.VALUES.ordinal()];
        // The columns are a sample if they had no memory at first. That says nothing of the rows of another result.
        double share = (double) values
                / results.stream()
                        .flatMapToLong(each -> LongStream.of(each.bytes))
                        .sum();
        return new StatementRow(
                HexFormat.of().toHexDigits(statement.id()),
                statement.text(),
                who.route(),
                who.user(),
                who.database(),
                who.application(),
                calls,
                emptyCalls,
                rows,
                descriptions,
                bytes(),
                requestBytes,
                errorBytes(),
                new Parts(
                        values,
                        parts[Part.ROW_FRAMING.ordinal()],
                        parts[Part.DESCRIPTION.ordinal()],
                        parts[Part.COPY.ordinal()],
                        parts[Part.NOTICE.ordinal()],
                        parts[Part.ERROR.ordinal()],
                        parts[Part.OTHER.ordinal()]),
                results.stream()
                        .flatMap(each -> each.columns(severalResults ? Math.min(1, share) : share))
                        .toList(),
                errors.entrySet().stream()
                        .map(each -> new StatementRow.Failure(
                                each.getKey(),
                                each.getValue().events(),
                                each.getValue().bytes()))
                        .toList(),
                callers.stream()
                        .filter(each -> each.bytes >= bytes() / CALLERS_SHARE)
                        .sorted(comparingLong(each -> -each.bytes))
                        .map(each -> each.tags)
                        .toList());
    }

    @Override
    protected void evicted() {
        evicted = true;
        table.unlistedBytes += bytes();
        dropDetails();
    }

    private @Nullable ColumnCounts addResult(@Nullable Description description, int columns) {
        if (results.size() == MAX_RESULTS) {
            // Its bytes stay among the values, without a column. To keep it would put the new rows under its names.
            ColumnCounts oldest = results.remove(0);
            give(ColumnCounts.heapBytes(oldest.description, oldest.bytes.length));
        }
        if (!take(ColumnCounts.heapBytes(description, columns))) {
            return null;
        }
        results.add(new ColumnCounts(description, columns));
        return results.get(results.size() - 1);
    }

    /** The last of the quota is for the statements that have grown large, and so is what much smaller ones hold. */
    private boolean take(int bytes) {
        boolean taken = size() >= TrafficTable.LARGE_BYTES
                ? table.details.take(bytes) || takeFromSmaller(bytes)
                : table.details.takeSparingly(bytes);
        held += taken ? bytes : 0;
        return taken;
    }

    /** This walks the table, so after a refusal it waits until the statement has doubled. */
    private boolean takeFromSmaller(int bytes) {
        if (size() < 2 * refusedAt) {
            return false;
        }
        List<StatementTally> smaller = table.statements.tallies().stream()
                .filter(each -> each.held > 0 && each.size() < size() / 2)
                .sorted(comparingLong(StatementTally::size))
                .toList();
        if (smaller.stream().mapToLong(each -> each.held).sum() >= bytes) {
            for (StatementTally each : smaller) {
                each.dropDetails();
                if (table.details.take(bytes)) {
                    return true;
                }
            }
        }
        refusedAt = size();
        return false;
    }

    private long size() {
        return bytes() + expected;
    }

    private void dropDetails() {
        table.details.give(held);
        held = 0;
        results.clear();
        callers.clear();
    }

    private void give(int bytes) {
        table.details.give(bytes);
        held -= bytes;
    }
}
