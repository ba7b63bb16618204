package dev.pghush.core.internal.transport;

import static dev.pghush.core.internal.session.Frames.COMPLETE;
import static dev.pghush.core.internal.session.Frames.ERROR;
import static dev.pghush.core.internal.session.Frames.QUERY;
import static dev.pghush.core.internal.session.Frames.READY;
import static dev.pghush.core.internal.session.Frames.concat;
import static dev.pghush.core.internal.session.Frames.describe;
import static dev.pghush.core.internal.session.Frames.frame;
import static dev.pghush.core.internal.session.Frames.notice;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.internal.transport.FakeLoop.Session;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Trim;
import dev.pghush.core.policy.Verdict;
import io.netty.buffer.Unpooled;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What sessions keep, and how they share a loop, without sockets. The budget is 1 MiB. */
class BudgetTest {
    private static final byte[] ROW = frame('D', "x".repeat(200_000));

    private final FakeLoop loop = new FakeLoop();

    @AfterEach
    void nothingIsLeft() {
        loop.close();
    }

    @Test
    void nothingIsKeptOfWhatAPeerTakes() {
        Session session = loop.session(QUERY);
        session.server().peerSends(ROW, ROW);
        while (loop.round()) {
            assertThat(loop.budget.used()).isZero();
        }
        assertThat(session.client().received()).hasSize(2 * ROW.length);
    }

    @Test
    void stalledPeersStayWithinTheBudgetOnlyTheyWaitAndTheyLoseNothing() {
        List<Session> stalled = sessions(300);
        for (Session session : stalled) {
            session.client().window = session.server().window = 0;
            session.client().peerSends(ROW);
            session.server().peerSends(ROW);
        }
        loop.run();
        assertThat(loop.budget.used()).isBetween(loop.budget.limit() / 8, loop.budget.limit() / 2);

        Session neighbour = loop.session(QUERY);
        neighbour.server().peerSends(ROW);
        loop.run();
        assertThat(neighbour.client().received()).isEqualTo(ROW);

        stalled.forEach(session -> session.client().window = session.server().window = Long.MAX_VALUE);
        loop.run();
        for (Session session : stalled) {
            assertThat(Arrays.equals(session.client().received(), ROW)).isTrue();
            assertThat(Arrays.equals(session.server().received(), ROW)).isTrue();
        }
        assertThat(loop.budget.used()).isZero();
    }

    @Test
    void socketsThatPromiseRoomAndTakeNothingCannotOverrunTheBudget() {
        for (Session session : sessions(150)) {
            session.client().window = 1;
            session.server().peerSends(ROW);
        }
        loop.run();
        assertThat(loop.budget.used()).isLessThan(loop.budget.limit());
        Session neighbour = loop.session(QUERY);
        neighbour.server().peerSends(ROW);
        loop.run();
        assertThat(neighbour.client().received()).isEqualTo(ROW);
    }

    @Test
    void aServerThatClosesOnAPausedReaderIsNotReadIn() {
        Session session = loop.session(QUERY);
        session.client().window = 0;
        session.server().peerSends(ROW, ROW, ROW);
        session.server().peerCloses();
        loop.run();
        assertThat(session.server().waiting()).isGreaterThanOrEqualTo(3 * ROW.length - Budget.MAX_READ);
    }

    @Test
    void anIdleSessionKeepsNoNotice() {
        for (Verdict verdict : List.of(
                Verdict.PASS, suppress(10), new Verdict(null, null, List.of(new Trim("r", Set.of(), 60_000, false))))) {
            loop.policy = (notice, now) -> verdict;
            loop.session(QUERY).server().peerSends(notice("x".repeat(70_000)), notice("short"), COMPLETE, READY);
            loop.pass(Duration.ofMillis(10));
            assertThat(loop.budget.used()).isZero();
        }
    }

    @Test
    void unfinishedLongNoticesStayWithinTheBudgetAndArriveWhole() {
        byte[] notice = notice("x".repeat(100_000));
        for (int cut : List.of(60_000, 90_000)) {
            List<Session> all = sessions(100);
            all.forEach(session -> session.server().peerSends(Arrays.copyOf(notice, cut)));
            loop.run();
            assertThat(loop.budget.used()).isBetween(loop.budget.limit() / 2, loop.budget.limit());
            all.forEach(session -> session.server().peerSends(Arrays.copyOfRange(notice, cut, notice.length)));
            loop.run();
            assertThat(all).allMatch(session -> Arrays.equals(session.client().received(), notice));
        }
    }

    @Test
    void replayGivesWayToTheBudgetAndStillEndsWithTheLatestNotice() {
        loop.policy = (notice, now) -> suppress(1000);
        List<Session> all = sessions(200);
        for (Session session : all) {
            session.server().peerSends(concat(Collections.nCopies(400, notice("early"))), notice("latest"));
        }
        loop.pass(Duration.ofMillis(100));
        assertThat(loop.budget.used()).isBetween(loop.budget.limit() / 2, loop.budget.limit());
        all.forEach(session -> session.server().peerSends(ERROR));
        loop.pass(Duration.ofMillis(100));
        for (Session session : all) {
            assertThat(describe(session.client().received())).endsWith("early", "latest", "E");
        }
    }

    @Test
    void sessionsPastTheMemoryAreRefusedAndTheLimitSaysSo() {
        List<FakeSocket> clients = new ArrayList<>();
        do {
            clients.add(loop.accept(FakeLoop.STARTUP));
        } while (clients.size() == loop.admission.sessions());
        assertThat(new String(clients.get(clients.size() - 1).received(), ISO_8859_1))
                .contains("C53300", "memory is full");
        assertThat(loop.admission.limit(Weight.SESSION)).isBetween(500, 1500).isEqualTo(loop.admission.sessions());
        clients.get(0).peerResets();
        loop.run();
        assertThat(loop.accept(FakeLoop.STARTUP).received()).isEmpty();
    }

    @Test
    void unfinishedStartupPacketsCannotKeepASessionOut() {
        byte[] unfinished = Arrays.copyOf(new byte[] {0, 0, 0x27, 0x10, 0, 3}, 9000);
        for (int i = 0; i < 300; i++) {
            loop.accept(unfinished);
        }
        assertThat(loop.budget.used()).isLessThan(loop.budget.limit());
        assertThat(loop.session(QUERY).client().outputEnded).isFalse();
    }

    @Test
    void slowRulesEndATurnAfterAMillisecondAndNoNoticeIsLost() {
        loop.policy = (notice, now) -> {
            loop.clock.advance(300, MICROSECONDS);
            return Verdict.PASS;
        };
        Session flooding = loop.session(QUERY);
        Session neighbour = loop.session(QUERY);
        byte[] flood = concat(Collections.nCopies(500, notice("row")));
        flooding.server().peerSends(flood);
        neighbour.server().peerSends(COMPLETE, READY);
        long start = loop.clock.nanoTime();
        loop.round();
        assertThat(describe(neighbour.client().received())).containsExactly("C", "Z");
        assertThat(loop.clock.nanoTime() - start).isEqualTo(MICROSECONDS.toNanos(1200));
        loop.pass(Duration.ofSeconds(10));
        assertThat(flooding.client().received()).isEqualTo(flood);
    }

    @Test
    void aTurnThatLeavesMoreThanTheNextMayReadIsFollowedByTheRest() {
        // Only the first notice is slow, so just one turn ends early and no later pause wakes the session.
        loop.policy = (notice, now) -> {
            loop.clock.advance(2, MILLISECONDS);
            loop.policy = (later, time) -> Verdict.PASS;
            return Verdict.PASS;
        };
        Session session = loop.session(QUERY);
        session.server().peerSends(notice("slow"), ROW, COMPLETE, READY);
        loop.run();
        assertThat(session.server().waiting()).isZero();
        assertThat(describe(session.client().received())).containsExactly("slow", "D", "C", "Z");
    }

    /** As when TLS answers a peer's message in the turn in which the relay has asked for room. */
    @Test
    void aWriteDoesNotCancelTheWaitForRoom() {
        FakeSocket socket = new FakeSocket();
        Leg leg = loop.leg(socket);
        assertThat(leg.confirmRoom()).isFalse();
        leg.send(Unpooled.wrappedBuffer(READY));
        leg.settle();
        assertThat(socket.poll()).as("woken").isTrue();
        assertThat(leg.confirmRoom()).isTrue();
    }

    private List<Session> sessions(int count) {
        return Stream.generate(() -> loop.session(QUERY)).limit(count).toList();
    }

    private static Verdict suppress(int replay) {
        return new Verdict(new Suppression("r", false, 0, replay), null, List.of());
    }
}
