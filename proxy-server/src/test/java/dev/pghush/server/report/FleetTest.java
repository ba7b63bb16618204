package dev.pghush.server.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Example;
import dev.pghush.rules.internal.mute.SampleSums;
import dev.pghush.rules.internal.tally.SiteRow;
import dev.pghush.rules.internal.tally.SiteTallies;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/** The merge of snapshots, against the sums of what each replica was given. */
class FleetTest {
    @Property(seed = "1", tries = 100)
    void theMergeAddsUpInAnyOrderAndCountsNoReplicaTwice(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<Fleet> replicas = IntStream.range(0, 1 + random.nextInt(5))
                .mapToObj(id -> Fleet.of(snapshot("r" + id, 1000, random)))
                .toList();
        Fleet whole = merge(replicas);
        assertThat(bytes(whole.ranking().rows().stream()))
                .isEqualTo(bytes(replicas.stream().flatMap(each -> each.snapshots().get(0).tallies().stream())));
        assertThat(whole.traffic().noticeBytes()).isEqualTo(7L * replicas.size());

        List<Fleet> again = new ArrayList<>(replicas);
        again.addAll(List.of(whole, replicas.get(0), Json.read(Fleet.class, Json.text(whole))));
        Collections.shuffle(again, random);
        assertThat(Offenders.of(Report.of(merge(again)))).isEqualTo(Offenders.of(Report.of(whole)));
    }

    @Property(seed = "1", tries = 100)
    void whatPeersLeaveOutIsWithinTheStatedError(@ForAll long seed, @ForAll @IntRange(min = 1, max = 8) int rows) {
        Random random = new Random(seed);
        Fleet whole = merge(IntStream.range(0, 4)
                .mapToObj(id -> Fleet.of(snapshot("r" + id, 1000, random)))
                .toList());
        Map<String, Long> truth = bytes(whole.ranking().rows().stream());
        for (SiteRow seen : whole.only(SnapshotRequest.of(Snapshot.Part.OFFENDERS), rows)
                .ranking()
                .rows()) {
            assertThat(truth.get(seen.key()))
                    .isBetween(
                            seen.counts().bytes(),
                            seen.counts().bytes() + seen.counts().errorBytes());
        }
        assertThat(whole.ranking().rows()).allMatch(each -> each.counts().errorBytes() == 0);
    }

    @Property(seed = "1", tries = 50)
    void thePagesOfASearchHaveEachOffenderThatItFindsOnce(
            @ForAll long seed, @ForAll Search.Sort sort, @ForAll Search.Order order) {
        Random random = new Random(seed);
        Fleet fleet = Fleet.of(snapshot("a", 1000, random)).plus(Fleet.of(snapshot("b", 1000, random)));
        Map<Search.Filter, String> filters = Map.of(Search.Filter.USER, "u1", Search.Filter.ROUTE, "route0");
        List<OffenderRow> paged = IntStream.range(0, 4)
                .mapToObj(
                        page -> Offenders.of(fleet, new Search("", filters, Search.Only.ALL, sort, order, 2 * page, 2)))
                .flatMap(page -> page.offenders().stream())
                .toList();
        assertThat(paged)
                .containsExactlyInAnyOrderElementsOf(Offenders.of(Report.of(fleet)).offenders().stream()
                        .filter(row -> row.user().equals("u1") && row.routes().contains("route0"))
                        .toList());
    }

    @Test
    void ofTwoSnapshotsOfOneReplicaTheLaterCounts() {
        Fleet earlier = Fleet.of(snapshot("r", 1000, new Random(1)));
        Fleet later = Fleet.of(snapshot("r", 2000, new Random(2)));
        assertThat(List.of(earlier.plus(later), later.plus(earlier))).containsOnly(later);
    }

    @Test
    void aLaterReleasesMembersAreSkippedAndAMissingOneIsNamed() throws IOException {
        assertThat(Json.read(Missing.class, "{\"new\": [{\"a\": 1}], \"address\": \"a\", \"reason\": \"b\"}"))
                .isEqualTo(new Missing("a", "b"));
        assertThatThrownBy(() -> Json.read(Missing.class, "{\"address\": \"a\", \"reason\": null}"))
                .isInstanceOf(Json.Incomplete.class)
                .hasMessageContaining("reason");
    }

    @Test
    void aLongTextComesBackWholeAndHasNothingThatATerminalObeys() throws IOException {
        Missing odd = new Missing("\033[2J\u202e\0", "x\ud83d\ude00".repeat(10_000));
        ByteArrayOutputStream written = new ByteArrayOutputStream();
        Json.write(odd, written);
        for (String text : List.of(Json.text(odd), written.toString(UTF_8))) {
            assertThat(text).doesNotContain("\033", "\u202e");
            assertThat(Json.read(Missing.class, text)).isEqualTo(odd);
        }
    }

    private static Fleet merge(List<Fleet> fleets) {
        return fleets.stream().reduce(Fleet.NONE, Fleet::plus);
    }

    private static Map<String, Long> bytes(Stream<SiteRow> tallies) {
        return tallies.collect(toMap(SiteRow::key, each -> each.counts().bytes(), Long::sum));
    }

    private static Snapshot snapshot(String id, long uptimeMillis, Random random) {
        SiteTallies sites = new SiteTallies(List.of(), 10, 1);
        for (int left = random.nextInt(60); left > 0; left--) {
            Example notice = new Example(
                    Severity.NOTICE,
                    Source.RAISE,
                    Map.of(
                            Field.MESSAGE,
                            "hello " + id,
                            Field.CONTEXT,
                            "PL/pgSQL function f() line " + (1 + random.nextInt(6)) + " at RAISE"),
                    Phase.STATEMENT,
                    new SessionIdentity(
                            "u" + random.nextInt(2),
                            "d",
                            "",
                            InetAddress.getLoopbackAddress(),
                            "route" + random.nextInt(2)),
                    100 + random.nextInt(1000));
            sites.watcher(new Books()).open(notice).settled(notice, Verdict.PASS, 0, 0, 0);
        }
        return new Snapshot(
                new Replica(
                        id,
                        id,
                        "1",
                        "2026-01-01T00:00:00Z",
                        uptimeMillis,
                        "enforce",
                        true,
                        true,
                        0.02,
                        false,
                        0,
                        10,
                        new Traffic(Map.of("notice", 7L), 7, 0, 0, 0),
                        Map.of("m", new SampleSums(1, 2, 3, 4, 6, 9, 5)),
                        MuteChecks.NONE),
                InForce.UNASKED,
                sites.ranking(new Moment(0, Instant.EPOCH), Duration.ofMillis(uptimeMillis))
                        .rows(),
                0,
                List.of(),
                List.of(),
                List.of(),
                TrafficSnapshot.NONE,
                Rates.NONE);
    }
}
