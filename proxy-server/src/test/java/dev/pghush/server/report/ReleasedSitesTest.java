package dev.pghush.server.report;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.tally.Ranking;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Example;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteTallies;
import dev.pghush.rules.text.Glob;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Users keep the ids of sites in their files, and replicas of two releases exchange rows, so neither may change. */
class ReleasedSitesTest {
    @Test
    void theIdsOfAFunctionAnOverloadAHelpersCallerAndAServersMessageStayAsTheyAre() {
        assertThat(oneOfEach().rows())
                .map(row -> row.site().place() + " " + row.site().id())
                .containsExactlyInAnyOrder(
                        "f:4 7c801594600c1931",
                        "f:4 245ba5b163b2a9c0",
                        "billing.sync:7 38deea3c182baa78",
                        "tablecmds.c:1300 5f98cf5ee9977125");
    }

    @Test
    void theSnapshotOfAnOlderReplicaMergesWithOurs() throws IOException {
        List<SiteRow> rows =
                Ranking.merge(List.of(older().ranking(), oneOfEach())).rows();

        assertThat(rows).map(row -> row.counts().notices()).containsExactly(201L, 2L, 2L, 2L);
        assertThat(rows).allMatch(row -> row.counts().monthlyGb() == 0, "unprojected after a few seconds");
        assertThat(rows).noneMatch(row -> row.site().severalCallers());
        assertThat(Offenders.of(Report.of(older())).offenders().get(0).siteId()).isEqualTo("7c801594600c1931");
    }

    @Test
    void noRuleIsOfferedThatAnOlderReplicaWouldRefuse() throws IOException {
        Report report = Report.of(older());

        assertThat(report.whyNoRules().orElseThrow()).contains("runs 0.2.0", "Upgrade it first");
        assertThat(report.worthCutting())
                .isNotEmpty()
                .allMatch(site -> report.advice(site).rule().isEmpty());
    }

    /** The answer of 0.2.0 to /api/snapshot, after 200 notices from the first of these sites and one from each other. */
    private Fleet older() throws IOException {
        try (InputStream json = requireNonNull(getClass().getResourceAsStream("snapshot-0.2.0.json"))) {
            return Json.read(Fleet.class, json);
        }
    }

    private static Ranking<SiteRow> oneOfEach() {
        SiteTallies sites = new SiteTallies(List.of(new Glob("tell")), 10, 1);
        Watcher watcher = sites.watcher(new Books());
        for (Example notice : List.of(
                raised("PL/pgSQL function f(integer) line 4 at RAISE"),
                raised("PL/pgSQL function f(text) line 4 at RAISE"),
                raised(
                        "PL/pgSQL function tell(text) line 1 at RAISE\nPL/pgSQL function billing.sync() line 7 at PERFORM"),
                notice(
                        Source.SERVER,
                        Map.of(Field.FILE, "tablecmds.c", Field.LINE, "1300", Field.SQLSTATE, "00000")))) {
            watcher.open(notice).settled(notice, Verdict.PASS, 0, 0, 0);
        }
        return sites.ranking(Moment.now(), Duration.ZERO);
    }

    private static Example raised(String context) {
        return notice(Source.RAISE, Map.of(Field.CONTEXT, context));
    }

    private static Example notice(Source source, Map<Field, String> texts) {
        SessionIdentity who = new SessionIdentity("u", "d", "", InetAddress.getLoopbackAddress());
        return new Example(Severity.NOTICE, source, texts, Phase.STATEMENT, who, 100);
    }
}
