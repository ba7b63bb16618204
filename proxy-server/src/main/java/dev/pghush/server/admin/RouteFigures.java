package dev.pghush.server.admin;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.Count;
import dev.pghush.core.count.Series;
import dev.pghush.server.report.MuteChecks;
import java.util.List;
import java.util.Map;

/**
 * What a scrape shows of one route.
 *
 * @param label the value of the label {@code route}, or empty for no such label
 * @param statements the series of the largest ones
 * @param expiries when each of its certificates expires, in seconds since 1970, by its side
 * @param avoidedBytes the estimate for each mute that is sampled, by its name
 */
public record RouteFigures(
        String label,
        Books books,
        Map<Series, Count> statements,
        int sessions,
        Map<String, Long> expiries,
        Map<String, Long> avoidedBytes,
        List<MuteChecks.Problem> muteProblems) {}
