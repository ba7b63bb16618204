package dev.pghush.server.exec;

import dev.pghush.rules.internal.tally.Site;
import dev.pghush.rules.internal.tally.SiteSum;
import dev.pghush.rules.internal.text.Printable;

/**
 * A site that floods.
 *
 * @param key what stays the same when its code is edited or the server is upgraded: its function, its severity and, for
 *     the server's own notices, its SQLSTATE
 * @param place its function and line, as people read them. A baseline does not keep it.
 */
public record FloodingSite(String key, String place, long notices, long bytes) {
    static FloodingSite of(SiteSum sum) {
        Site site = sum.site();
        String function = site.function().isEmpty() ? "-" : site.qualifiedFunction();
        // Quotes keep an odd name from being read as a comment, or from losing its spaces.
        String key = (function.matches("[\\p{L}\\w.$-]+") ? function : Printable.quoted(function))
                + " " + site.severity()
                + (site.byServer() ? " from the server " + site.sqlstate() : "");
        return new FloodingSite(
                key.strip(),
                site.place().isEmpty() ? "a place outside any function" : site.place(),
                sum.counts().notices(),
                sum.counts().bytes());
    }
}
