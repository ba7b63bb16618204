package dev.pghush.server.report;

import static dev.pghush.core.count.Figures.bytes;
import static dev.pghush.core.count.Figures.counted;

import dev.pghush.core.internal.traffic.StatementRow;
import dev.pghush.rules.internal.flood.Burst;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.text.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds what an application could save. Where the wire cannot tell whether a cost is needed, as for a column that may or may
 * not be read, the advice says so. docs/traffic.md gives the thresholds.
 */
final class Waste {
    /** A saving is worth a finding from this size on, if it is also these shares of its application's bytes and of all bytes. */
    private static final long WORTH_BYTES = 10_000;

    private static final double SHARE_OF_APPLICATION = 0.05;
    private static final double SHARE_OF_ALL = 0.01;

    /** Fewer calls or errors than this show no habit. */
    private static final int MANY = 50;

    /** A pool opens about as many sessions as it has places, so it takes more than a usual pool's to show churn. */
    private static final int MANY_SESSIONS = 30;

    /** A session that has run this many statements was worth opening. */
    private static final int CALLS_OF_A_KEPT_SESSION = 25;

    private static final int LARGE_VALUE_BYTES = 500;

    /** A shorter description costs about as much as the headers of the packet that it comes in. */
    private static final int LARGE_DESCRIPTION_BYTES = 80;

    /** How drivers and frameworks prepare a new session: they change settings, and read the catalogs. */
    private static final Pattern SETS_UP = Pattern.compile(
            "^(?:set|show|reset)\\b|\\b(?:pg_catalog|information_schema|pg_type|pg_namespace|pg_settings|set_config|current_setting|current_schema|version\\(\\))",
            Pattern.CASE_INSENSITIVE);

    /**
     * What one change would save.
     *
     * @param of the statement, or null for the whole application
     */
    record Saving(String kind, @Nullable StatementRow of, long bytes, String text) {}

    private final List<StatementRow> statements;
    private final long sessions;
    private final long startupBytes;
    private final long applicationBytes;
    private final long allBytes;
    private final long worthBytes;
    private final Function<StatementRow, List<SiteSum>> sites;
    private final List<Saving> savings = new ArrayList<>();

    private Waste(
            List<StatementRow> statements,
            long sessions,
            long startupBytes,
            long allBytes,
            Function<StatementRow, List<SiteSum>> sites) {
        this.statements = statements;
        this.sessions = sessions;
        this.startupBytes = startupBytes;
        this.allBytes = allBytes;
        this.sites = sites;
        applicationBytes = startupBytes
                + statements.stream().mapToLong(StatementRow::bytes).sum();
        worthBytes = Math.max(
                WORTH_BYTES, (long) Math.max(SHARE_OF_APPLICATION * applicationBytes, SHARE_OF_ALL * allBytes));
    }

    /**
     * The savings of one application. No byte is in two of them.
     *
     * @param allBytes of all applications
     * @param sites gives those that a statement's notices came from
     */
    static List<Saving> of(
            List<StatementRow> statements,
            long sessions,
            long startupBytes,
            long allBytes,
            Function<StatementRow, List<SiteSum>> sites) {
        Waste waste = new Waste(statements, sessions, startupBytes, allBytes, sites);
        List<StatementRow> savedWhole = waste.connectionChurn();
        for (StatementRow row : statements) {
            if (row.bytes() >= waste.worthBytes && !savedWhole.contains(row)) {
                waste.wideColumns(row);
                if (!waste.emptyPolling(row)) {
                    waste.repeatedDescription(row);
                }
                waste.steadyNotices(row);
                waste.repeatedErrors(row);
            }
        }
        return waste.savings;
    }

    /**
     * Returns the statements that kept connections would save. With a connection for each request, the request's own
     * statements run once in each session too, so only those count that also look like a session's preparation.
     */
    private List<StatementRow> connectionChurn() {
        List<StatementRow> setUp = statements.stream()
                .filter(row -> 2 * row.calls() >= sessions && row.calls() <= sessions)
                .filter(row -> SETS_UP.matcher(row.statement()).find())
                .toList();
        long setUpBytes = setUp.stream().mapToLong(StatementRow::bytes).sum();
        long calls = statements.stream().mapToLong(StatementRow::calls).sum();
        long bytes = startupBytes + setUpBytes;
        boolean found = sessions >= MANY_SESSIONS
                && calls < CALLS_OF_A_KEPT_SESSION * sessions
                && 5 * bytes >= applicationBytes
                && add(
                        "connection-churn",
                        null,
                        bytes - bytes / sessions,
                        "Opening %s is %s of this application's bytes: %s of start-up each%s. Keep the connections open, in a pool."
                                .formatted(
                                        counted(sessions, "session"),
                                        percent(bytes, applicationBytes),
                                        bytes(startupBytes / sessions),
                                        setUp.isEmpty()
                                                ? ""
                                                : ", and %s for %s that each runs once"
                                                        .formatted(
                                                                bytes(setUpBytes / sessions),
                                                                counted(setUp.size(), "statement"))));
        return found ? setUp : List.of();
    }

    /** The second largest column is a finding too if it is most of what the first one leaves. */
    private void wideColumns(StatementRow row) {
        long left = row.bytes();
        int others = row.columns().size();
        for (StatementRow.Column column : row.columns()) {
            long each = column.bytes() / Math.max(1, row.rows());
            if (2 * column.bytes() < left || each < LARGE_VALUE_BYTES) {
                return;
            }
            left -= column.bytes();
            String evidence = "The column %s is %s of this statement's bytes, at %s a row."
                    .formatted(Printable.quoted(column.name()), percent(column.bytes(), row.bytes()), bytes(each));
            String binary = " It is a bytea that comes as text, so asking for it in binary halves it.";
            if (--others > 0) {
                add(
                        "wide-column",
                        row,
                        column.bytes(),
                        evidence + " Leave it out where it is not used." + (column.hex() ? binary : ""));
            } else if (column.hex()) {
                // A statement's last column is what it is for.
                add("wide-column", row, column.bytes() / 2, evidence + binary);
            }
        }
    }

    private boolean emptyPolling(StatementRow row) {
        // An INSERT that returns nothing has met a conflict.
        return row.calls() >= MANY
                && !row.statement().regionMatches(true, 0, "insert", 0, "insert".length())
                && 10 * row.emptyCalls() >= 9 * row.calls()
                && add(
                        "empty-polling",
                        row,
                        (long) ((double)
                                        (row.parts().description() + row.parts().other())
                                * row.emptyCalls()
                                / row.calls()),
                        "%d of its %s found nothing. If it polls, wait with LISTEN instead. Polling half as often saves half as much."
                                .formatted(row.emptyCalls(), counted(row.calls(), "call")));
    }

    private void repeatedDescription(StatementRow row) {
        long all = row.parts().description();
        long each = all / Math.max(1, row.descriptions());
        if (row.descriptions() >= MANY && each >= LARGE_DESCRIPTION_BYTES && 4 * all >= row.bytes()) {
            // Each session still needs it once.
            add(
                    "repeated-description",
                    row,
                    all - each * Math.max(1, sessions),
                    "The description of its columns came %d times, at %s each, and is %s of its bytes. Prepare it once, with a driver that then stops asking, such as pgjdbc, asyncpg or postgres.js. libpq and node-postgres ask each time, so with those select fewer columns."
                            .formatted(row.descriptions(), bytes(each), percent(all, row.bytes())));
        }
    }

    private void steadyNotices(StatementRow row) {
        long bytes = row.parts().notice();
        if (row.calls() < MANY || 4 * bytes < row.bytes()) {
            return;
        }
        List<SiteSum> from = sites.apply(row);
        // A loop is a flood, which top shows. Many notices that add up over many statements are still steady.
        if (from.stream()
                .noneMatch(site -> site.verbose()
                        || Burst.isFlood(site.counts().notices(), site.counts().statements(), 0))) {
            add(
                    "steady-notices",
                    row,
                    bytes,
                    "Notices are %s of this statement's bytes, at %s a call. %s"
                            .formatted(
                                    percent(bytes, row.bytes()),
                                    bytes(bytes / row.calls()),
                                    from.isEmpty()
                                            ? "Their site is not known; `pghush top` lists those that are."
                                            : cure(from.get(0))));
        }
    }

    private String cure(SiteSum site) {
        String where = "They come from %s."
                .formatted(
                        site.site().place().isEmpty()
                                ? "outside any function"
                                : site.site().place());
        if (site.counts().suppressedBytes() > site.counts().bytes() / 2) {
            return where
                    + " A rule keeps most from the clients, but the server still sends them. Remove them there, or mute them.";
        }
        return where + " Remove them there"
                + Advice.of(site, false)
                        .rule()
                        .filter(rule -> Advice.worthCutting(site, allBytes))
                        .map(rule -> ", or add the rule " + rule.name() + ", which `pghush suggest` prints.")
                        .orElse(".");
    }

    private void repeatedErrors(StatementRow row) {
        for (StatementRow.Failure failure : row.errors()) {
            if (failure.count() >= MANY && 10 * failure.count() >= row.calls()) {
                add(
                        "repeated-error",
                        row,
                        failure.bytes(),
                        "It failed %d times with SQLSTATE %s, at %s an error. %s"
                                .formatted(
                                        failure.count(),
                                        failure.sqlstate(),
                                        bytes(failure.bytes() / failure.count()),
                                        cure(failure.sqlstate())));
            }
        }
    }

    private static String cure(String sqlState) {
        return switch (sqlState) {
            case "23505" -> "That is a duplicate key: add ON CONFLICT, if duplicates are expected.";
            case "25P02" -> "Its transaction had failed already: roll back at the first error.";
            case "40001", "40P01" -> "Transactions conflict: take locks in one order, or wait before a retry.";
            case "55P03" -> "A lock was not free: use SKIP LOCKED, or an advisory lock that can be tried.";
            case "42P01", "42703", "42883" ->
                "A table, a column or a function is missing: migrate the schema, or stop asking for it.";
            default -> "Mend the code that sends it. The server's log has the message.";
        };
    }

    private boolean add(String kind, @Nullable StatementRow row, long bytes, String text) {
        return bytes >= worthBytes && savings.add(new Saving(kind, row, bytes, text));
    }

    private static String percent(long part, long whole) {
        return 100 * part / Math.max(1, whole) + "%";
    }
}
