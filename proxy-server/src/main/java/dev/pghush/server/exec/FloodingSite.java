package dev.pghush.server.exec;

import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.OffenderRow;

/**
 * A site that floods.
 *
 * @param key what stays the same when its code is edited or the server is upgraded: its function, its severity and, for
 *     the server's own notices, its SQLSTATE
 * @param place its function and line, as people read them. A baseline does not keep it.
 */
public record FloodingSite(String key, String place, long notices, long bytes) {
    /** The site of a row, with the sums over all its rows. */
    public static FloodingSite of(OffenderRow row, long notices, long bytes) {
        String function =
                row.function().isEmpty() ? "-" : (row.schema().isEmpty() ? "" : row.schema() + ".") + row.function();
        // Quotes keep an odd name from being read as a comment, or from losing its spaces.
        String key = (function.matches("[\\p{L}\\w.$-]+") ? function : Printable.quoted(function))
                + " " + row.severity()
                + (row.source().equals("server") ? " from the server " + row.sqlstate() : "");
        return new FloodingSite(
                key.strip(), row.site().isEmpty() ? "a place outside any function" : row.site(), notices, bytes);
    }
}
