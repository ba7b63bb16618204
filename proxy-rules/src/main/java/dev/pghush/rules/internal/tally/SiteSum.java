package dev.pghush.rules.internal.tally;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.rules.internal.flood.Burst;
import java.util.List;

/**
 * All rows of one site, which differ in user, database or application. Each has what any of them has learned of the site.
 *
 * @param sum the rows added up, under the names of the largest
 * @param rows the largest first
 */
public record SiteSum(SiteRow sum, List<SiteRow> rows) {
    /** The sites of a ranking, the largest first. */
    public static List<SiteSum> of(Ranking<SiteRow> ranking) {
        return ranking.rows().stream().collect(groupingBy(row -> row.site().id())).values().stream()
                .map(SiteSum::ofOneSite)
                .sorted(comparingLong((SiteSum each) -> -each.sum.bytes())
                        .thenComparing(each -> each.site().place())
                        .thenComparing(each -> each.site().id()))
                .toList();
    }

    /** The site. */
    public Site site() {
        return sum.site();
    }

    /** The figures of all its rows together. */
    public SiteRow.Counts counts() {
        return sum.counts();
    }

    /** Whether it has flooded a session, or all of them together. */
    public boolean floods() {
        return !verbose()
                && (site().flooded() || Burst.isFlood(counts().notices(), counts().statements(), sum.bytes()));
    }

    /** Whether it is the server's INFO, which a client has asked for with VERBOSE. */
    public boolean verbose() {
        return site().byServer() && site().severity().equals("info");
    }

    /** Whether a mute can stop it. The server sends INFO at any level, and a mute spares warnings. */
    public boolean mutable() {
        return List.of("debug", "log", "notice").contains(site().severity());
    }

    private static SiteSum ofOneSite(List<SiteRow> rows) {
        SiteRow sum = rows.stream().reduce(SiteRow::plus).orElseThrow();
        return new SiteSum(sum, rows.stream().map(row -> row.with(sum.site())).toList());
    }
}
