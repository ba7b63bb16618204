package dev.pghush.core.internal.traffic;

import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.ByteQuota;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.internal.sql.Statement;
import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.SessionIdentity;
import java.util.function.Predicate;

/** Where the bytes of one event loop's sessions went. Its size is fixed, and only that loop's thread may use it. */
public final class TrafficTable {
    /** From here on a statement may have the last of the memory for columns. */
    static final int LARGE_BYTES = 64 * 1024;

    private static final int MAX_NAMES = 512;

    /** For each place in the table. With SQL that is always new, more would only keep the collector busy. */
    private static final long DESCRIPTION_BYTES = 2048;

    final HeavyHitters<StatementTally> statements;
    final HeavyHitters<NamedTally> startups;
    final HeavyHitters<NamedTally> channels;
    final ByteQuota details;
    final RecentDescriptions descriptions;

    private final Predicate<String> named;

    long bytes;
    long startupBytes;
    long betweenBytes;
    long unlistedBytes;

    /**
     * Makes an empty table.
     *
     * @param heapBytes what it may fill: half for statements, a quarter for their columns, and the rest for descriptions and names
     * @param named whether an application has rows of its own. All others count as one.
     */
    public TrafficTable(long heapBytes, int mostStatements, Predicate<String> named) {
        statements = new HeavyHitters<>(HeapShares.fit(heapBytes / 2, StatementTally.HEAP_BYTES, mostStatements));
        details = new ByteQuota(heapBytes / 4);
        descriptions = new RecentDescriptions(Math.min(heapBytes / 8, DESCRIPTION_BYTES * mostStatements));
        startups = new HeavyHitters<>(HeapShares.fit(heapBytes / 16, NamedTally.HEAP_BYTES, MAX_NAMES));
        channels = new HeavyHitters<>(HeapShares.fit(heapBytes / 16, NamedTally.HEAP_BYTES, MAX_NAMES));
        this.named = named;
    }

    /** The counts at this moment. */
    public TrafficReport report() {
        Ranking<StatementRow> rows = statements.ranking(StatementTally::row);
        Ranking<NamedRow> applications = startups.ranking(NamedTally::row);
        return new TrafficReport(
                new TrafficReport.Totals(
                        bytes,
                        rows.rows().stream().mapToLong(StatementRow::bytes).sum(),
                        startupBytes,
                        betweenBytes,
                        unlistedBytes),
                rows,
                new Ranking<>(
                        applications.rows().stream()
                                .filter(row -> row.count() > 0)
                                .toList(),
                        applications.unlistedBytes()),
                channels.ranking(NamedTally::row));
    }

    /** The names that a session is counted under. */
    SessionIdentity counted(SessionIdentity who) {
        return named.test(who.application()) ? who : who.withApplication(LabelSets.OTHER);
    }

    /** The tally of a statement for a session, whose names have this hash. */
    StatementTally tally(Statement statement, SessionIdentity who, long whoHash) {
        long key = Hash.add(whoHash, statement.id());
        StatementTally tally = statements.find(key);
        if (tally == null) {
            tally = new StatementTally(statement, who, this);
            statements.admit(key, tally);
        }
        return tally;
    }

    /** Counts one start-up or one notification, and returns where. */
    static NamedTally count(HeavyHitters<NamedTally> table, SessionIdentity who, String name, long bytes) {
        long key = Hash.add(hash(who), name);
        NamedTally tally = table.find(key);
        if (tally == null) {
            tally = new NamedTally(who, name);
            table.admit(key, tally);
        }
        tally.count++;
        table.add(tally, bytes);
        return tally;
    }

    /** A hash of a session's names but for the application. */
    static long hash(SessionIdentity who) {
        return Hash.add(Hash.add(Hash.add(Hash.EMPTY, who.route()), who.user()), who.database());
    }
}
