package dev.pghush.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.server.config.Examples;
import dev.pghush.server.report.Report;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TopTableTest {
    @Test
    void tooShortATimeGivesNoProjection() throws ConfigException {
        Report report = after(11);

        assertThat(TopTable.of(report, 1).toString()).containsPattern("f:1 .* - +-\n");
        assertThat(TopTable.footnotes(report)).endsWith("* No projection from 11 s of traffic. It takes 60 s.");
    }

    @Test
    void theFootnoteGivesTheTimeThatTheProjectionRestsOn() throws ConfigException {
        Report report = after(110);

        // 680 kB in 110 s are 16.0 GB in 30 days.
        assertThat(TopTable.of(report, 1).toString()).containsPattern("f:1 .* 16.0 +0.32\n");
        assertThat(TopTable.footnotes(report)).endsWith("* Projected from 110 s of traffic, at 0.02 a GB.");
    }

    private static Report after(int seconds) throws ConfigException {
        Example notice = Examples.fromOptions(Map.of("function", "f", "size", "680000"));
        SiteTallies sites = new SiteTallies(List.of(), 10, 1);
        sites.watcher(new Books()).open(notice).settled(notice, Verdict.PASS, 0, 0, 0);
        Duration span = Duration.ofSeconds(seconds);
        return Report.ofLog(sites.ranking(new Moment(0, Instant.EPOCH), span), span, 680_000, 0.02);
    }
}
