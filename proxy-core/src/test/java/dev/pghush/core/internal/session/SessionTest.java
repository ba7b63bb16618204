package dev.pghush.core.internal.session;

import static dev.pghush.core.internal.session.Frames.AUTHENTICATED;
import static dev.pghush.core.internal.session.Frames.COMPLETE;
import static dev.pghush.core.internal.session.Frames.ERROR;
import static dev.pghush.core.internal.session.Frames.QUERY;
import static dev.pghush.core.internal.session.Frames.READY;
import static dev.pghush.core.internal.session.Frames.describe;
import static dev.pghush.core.internal.session.Frames.frame;
import static dev.pghush.core.internal.session.Frames.notice;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.session.Refusal;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SessionTest {
    private static final SessionPolicy DROP = suppress(0);
    private static final byte[] HUNDRED = notice("x".repeat(100 - notice("").length));

    @Test
    void theFirstLossIsAnnouncedAndLaterOnesOnceTheyAreWorthIt() {
        try (Harness harness = Harness.busy(DROP)) {
            assertThat(describe(harness.server(HUNDRED, COMPLETE)))
                    .containsExactly("pghush: suppressed 1 notice (100 B) by rule \"r\"", "C");
            assertThat(describe(harness.server(HUNDRED, HUNDRED, HUNDRED, COMPLETE)))
                    .containsExactly("C");
            assertThat(describe(harness.server(times(12), READY)))
                    .containsExactly("pghush: suppressed 12 notices (1.2 kB) by rule \"r\"", "Z");
            harness.client(QUERY);
            assertThat(describe(harness.server(times(3), COMPLETE)))
                    .containsExactly(
                            "pghush: suppressed 6 notices (600 B) by rule \"r\" in this and earlier statements", "C");
        }
    }

    @Test
    void aSummaryNamesEachRuleThatTookPart() {
        try (Harness harness = Harness.busy((notice, now) ->
                new Verdict(new Suppression(notice.text(Field.MESSAGE).toString(), true, 0, 0), null, List.of()))) {
            assertThat(describe(harness.server(notice("a"), notice("b"), notice("a"), COMPLETE))
                            .get(0))
                    .endsWith("by rules \"a\" (2), \"b\" (1)");
        }
    }

    @Test
    void heartbeatsAndTheLastSummaryAddUpToTheLoss() {
        try (Harness harness = Harness.busy(DROP)) {
            harness.now = 999;
            assertThat(harness.server(times(5))).isEmpty();
            harness.now = 1000;
            assertThat(describe(harness.server(times(2))))
                    .singleElement()
                    .asString()
                    .contains("suppressed 6 notices");
            assertThat(describe(harness.server(COMPLETE)).get(0)).contains("suppressed 1 notice ");
        }
    }

    @Test
    void anIdleTimeDoesNotBringTheHeartbeatForward() {
        try (Harness harness = Harness.busy(DROP)) {
            harness.server(COMPLETE, READY);
            harness.now = 5000;
            harness.client(QUERY);
            assertThat(harness.server(HUNDRED)).isEmpty();
        }
    }

    @Test
    void portalSuspendedBringsTheSummaryButEndsNoStatement() {
        try (Harness harness = Harness.busy(DROP)) {
            long statement = harness.session.statementNumber();
            assertThat(describe(harness.server(HUNDRED, frame('s', ""))))
                    .hasSize(2)
                    .endsWith("s");
            assertThat(harness.session.statementNumber()).isEqualTo(statement);
        }
    }

    @Test
    void aLossInStartupIsAnnouncedWithTheFirstStatement() {
        try (Harness harness = new Harness(DROP, true)) {
            assertThat(describe(harness.server(AUTHENTICATED, HUNDRED, READY))).containsExactly("R", "Z");
            harness.client(QUERY);
            assertThat(describe(harness.server(COMPLETE)).get(0)).endsWith("by rule \"r\" before this statement");
        }
    }

    @Test
    void replayKeepsAtMost32KiBAndOnlyForItsOwnStatement() {
        try (Harness harness = Harness.busy(suppress(1000))) {
            assertThat(describe(harness.server(times(900), ERROR)))
                    .hasSize(1 + 327 + 1)
                    .endsWith("E");
            harness.server(times(5), COMPLETE);
            assertThat(describe(harness.server(ERROR))).containsExactly("E");
        }
    }

    @Test
    void aFrameThatNeverCompletesCountsNowhere() {
        try (Harness harness = Harness.busy(DROP)) {
            harness.server(Arrays.copyOf(notice("x".repeat(5000)), 4000));
            assertThat(harness.books.total(Measure.RECEIVED).bytes()).isZero();
            assertThat(harness.books.total(Measure.SUPPRESSED).bytes()).isZero();
        }
    }

    @Test
    void aTrimRebuildsALongNoticeFromItsStart() {
        Verdict trim = new Verdict(null, null, List.of(new Trim("r", Set.of(), 13, false)));
        try (Harness harness = Harness.busy((notice, now) -> trim)) {
            assertThat(describe(harness.server(notice("x".repeat(5000)), COMPLETE)))
                    .containsExactly("xxxxxxxxxx...", "C");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {115_000, 3_000_000})
    void aLongNoticeKeepsItsContext(int size) {
        List<String> contexts = new ArrayList<>();
        SessionPolicy watching = new SessionPolicy() {
            @Override
            public Verdict judge(Notice notice, long now) {
                contexts.add(String.valueOf(notice.text(Field.CONTEXT)));
                return Verdict.PASS;
            }

            @Override
            public void settled(Notice notice, Verdict verdict, int suppressed, int suppressible, long now) {
                contexts.add(notice.text(Field.CONTEXT) + ", " + notice.source());
            }
        };
        byte[] notice = notice("x".repeat(size));
        ByteArrayOutputStream delivered = new ByteArrayOutputStream();
        try (Harness harness = Harness.busy(watching)) {
            for (int at = 0; at < notice.length; at += 50_000) {
                delivered.writeBytes(
                        harness.server(Arrays.copyOfRange(notice, at, Math.min(notice.length, at + 50_000))));
            }
        }
        String context = "PL/pgSQL function f() line 3 at RAISE";
        assertThat(contexts).containsExactly(size < LongNotice.MAX_HELD ? context : "null", context + ", RAISE");
        assertThat(delivered.toByteArray()).isEqualTo(notice);
    }

    @Test
    void anExceptionInARulePassesTheNoticeOnAndIsCounted() {
        try (Harness harness = Harness.busy((notice, now) -> {
            throw new IllegalStateException();
        })) {
            assertThat(describe(harness.server(notice("kept"), COMPLETE))).containsExactly("kept", "C");
            assertThat(harness.books.total(Measure.RULE_ERRORS).events()).isOne();
        }
    }

    @Test
    void framesBeforeAnImpossibleLengthStillArrive() {
        try (Harness harness = Harness.busy(DROP)) {
            assertThatThrownBy(() -> harness.server(COMPLETE, new byte[] {'D', 0, 0, 0, 3}))
                    .hasMessageContaining("impossible length 3");
            assertThat(harness.server()).isEqualTo(COMPLETE);
        }
    }

    @Test
    void sqlBehindTheStartupPacketNeverReachesATrustingServer() {
        try (Harness harness = new Harness(DROP, false)) {
            assertThat(harness.client(QUERY)).isEmpty();
            assertThatThrownBy(() -> harness.server(AUTHENTICATED)).isInstanceOf(Refusal.class);
            assertThat(harness.client()).isEmpty();
            assertThat(harness.server()).isEmpty();
        }
    }

    @Test
    void aSessionIsAtRestOnlyWhenItsPipelineAndItsTransactionAreDone() {
        try (Harness harness = Harness.busy(DROP)) {
            harness.client(QUERY);
            harness.server(COMPLETE, READY);
            assertThat(harness.session.atRest()).isFalse();
            harness.server(COMPLETE, frame('Z', "T"));
            assertThat(harness.session.atRest()).isFalse();
            harness.client(frame('E', "\0\0\0\0\0"), frame('S', ""), frame('d', "1\n"), frame('c', ""), frame('S', ""));
            harness.server(frame('G', "\0\0\0"), COMPLETE, READY);
            assertThat(harness.session.atRest()).isTrue();
        }
    }

    @Test
    void anEmbeddersPolicySeesTheRunningStatementWithItsLiterals() {
        try (Harness harness = Harness.busy(DROP)) {
            harness.client(frame('P', "a\0select 2\0\0\0"), frame('B', "\0b\0"));
            assertThat(harness.session.statement()).isEqualTo("select 1");
            harness.server(COMPLETE, READY);
            assertThat(harness.session.statement()).isEqualTo("select 2");
            harness.server(frame('1', ""));
            assertThat(harness.session.statement()).isNull();
        }
    }

    private static SessionPolicy suppress(int replay) {
        Verdict verdict = new Verdict(new Suppression("r", true, 1000, replay), null, List.of());
        return (notice, now) -> verdict;
    }

    private static byte[] times(int count) {
        return Frames.concat(Collections.nCopies(count, HUNDRED));
    }
}
