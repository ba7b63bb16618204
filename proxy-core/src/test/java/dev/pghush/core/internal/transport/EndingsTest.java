package dev.pghush.core.internal.transport;

import static dev.pghush.core.internal.session.Frames.AUTHENTICATED;
import static dev.pghush.core.internal.session.Frames.COMPLETE;
import static dev.pghush.core.internal.session.Frames.ERROR;
import static dev.pghush.core.internal.session.Frames.QUERY;
import static dev.pghush.core.internal.session.Frames.READY;
import static dev.pghush.core.internal.session.Frames.concat;
import static dev.pghush.core.internal.session.Frames.describe;
import static dev.pghush.core.internal.session.Frames.frame;
import static dev.pghush.core.internal.session.Frames.notice;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.transport.FakeLoop.Session;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The relay's states and their deadlines, without sockets. */
class EndingsTest {
    private static final byte[] MEGABYTE = frame('D', "x".repeat(1_000_000));
    private static final byte[] TERMINATE = frame('X', "");
    private static final byte[] EXECUTE = frame('E', "\0\0\0\0\0");
    private static final byte[] SYNC = frame('S', "");
    private static final byte[] BAD_FRAME = {'Q', 0, 0, 0, 3};
    private static final byte[] CANCEL = ("\0\0\0\020\004\322\026\056" + FakeLoop.KEY).getBytes(ISO_8859_1);
    private static final Verdict DROP_SILENTLY = new Verdict(new Suppression("r", false, 0, 0), null, List.of());

    private final FakeLoop loop = new FakeLoop();

    @AfterEach
    void nothingIsLeft() {
        loop.close();
    }

    @Test
    void aServerThatIsDownOrSilentMakesTheClientTryItsNextHost() {
        loop.serverDown = true;
        assertThat(text(loop.accept(FakeLoop.STARTUP))).contains("C57P03", "Connection refused");

        loop.serverDown = false;
        FakeSocket unanswered = loop.accept(FakeLoop.STARTUP);
        loop.serverSilent = true;
        FakeSocket unconnected = loop.accept(FakeLoop.STARTUP);
        loop.pass(ofSeconds(5));
        assertThat(text(unconnected)).contains("C57P03", "upstream.connect-timeout");
        loop.pass(ofSeconds(55));
        assertThat(text(unanswered)).contains("C57P03", "limits.handshake-timeout");
    }

    @Test
    void aClientThatLeavesWhileTheServerIsSilentSoonGivesUpItsPlace() {
        loop.accept(FakeLoop.STARTUP).peerCloses();
        loop.pass(ofSeconds(3));
        assertThat(loop.admission.sessions()).isZero();
        assertThat(loop.latest().closed).isTrue();
    }

    @Test
    void anImpossibleStartupLengthGetsNoAnswerAndNoReset() {
        FakeSocket client = loop.accept(TERMINATE, FakeLoop.STARTUP);
        assertThat(client.received()).isEmpty();
        assertThat(client.outputEnded).isTrue();
        assertThat(client.closed).isFalse();
        loop.pass(Linger.TIME);
        assertThat(client.closed).isTrue();
    }

    @Test
    void aHalfClosedSlowReaderGetsAllOfItsResult() {
        Session session = loop.session(QUERY, TERMINATE);
        session.client().peerHalfCloses();
        session.client().window = 0;
        session.server().peerSends(MEGABYTE, COMPLETE, READY);
        session.server().peerCloses();
        for (int i = 0; i < 11; i++) {
            loop.pass(ofSeconds(50));
            session.client().window = 100_000;
        }
        loop.run();
        assertThat(session.client().received()).isEqualTo(concat(List.of(MEGABYTE, COMPLETE, READY)));
        assertThat(session.client().closed).isTrue();
    }

    @Test
    void aClientThatNeverReadsAfterTheServerHasClosedLosesItsPlace() {
        for (byte[] last : List.of(MEGABYTE, ERROR)) {
            Session session = loop.session(QUERY);
            session.client().window = 0;
            session.server().peerSends(last);
            session.server().peerCloses();
            loop.pass(ofSeconds(59));
            assertThat(loop.admission.sessions()).isOne();
            loop.pass(ofSeconds(11));
            assertThat(loop.admission.sessions()).isZero();
        }
    }

    @Test
    void aPausedReaderOfALiveServerAndAHalfClosedOneOfALongStatementAreNeverCut() {
        Session paused = loop.session(QUERY);
        paused.client().window = 0;
        paused.server().peerSends(MEGABYTE);
        loop.session(QUERY).client().peerHalfCloses();
        loop.pass(ofMinutes(10));
        assertThat(loop.admission.sessions()).isEqualTo(2);
    }

    @Test
    void aServerThatOwesNothingAndDoesNotCloseAfterTheClientIsLeft() {
        Session session = loop.session(TERMINATE);
        session.client().peerCloses();
        loop.pass(ofSeconds(70));
        assertThat(session.server().outputEnded).isTrue();
        assertThat(loop.admission.sessions()).isZero();
    }

    @Test
    void aSuppressedFloodGoesOnForAHalfClosedClientAndEndsForADeadOne() {
        loop.policy = (notice, now) -> DROP_SILENTLY;
        Session alive = loop.session(QUERY);
        Session dead = loop.session(QUERY);
        alive.client().peerHalfCloses();
        dead.client().peerCloses();
        for (int i = 0; i < 20; i++) {
            loop.pass(ofMillis(200));
            alive.server().peerSends(notice("a"), notice("b"));
            dead.server().peerSends(notice("a"), notice("b"));
        }
        assertThat(dead.server().wasReset).isTrue();
        assertThat(alive.server().closed).isFalse();
        assertThat(describe(alive.client().received()))
                .hasSize(2)
                .containsOnly("pghush: checking that the client still reads");

        alive.client().peerCloses();
        loop.pass(ofSeconds(5));
        alive.server().peerSends(notice("c"));
        loop.pass(ofMillis(200));
        assertThat(alive.server().wasReset).isTrue();
    }

    @Test
    void whatAClientSentBeforeItsResetStillReachesASlowServer() {
        Session session = loop.session();
        session.server().window = 0;
        session.client().peerSends(MEGABYTE);
        session.client().peerResets();
        loop.pass(ofSeconds(30));
        session.server().window = Long.MAX_VALUE;
        loop.pass(ofMillis(200));
        assertThat(session.server().received()).isEqualTo(MEGABYTE);
        assertThat(session.server().wasReset).isTrue();
    }

    @Test
    void aServerThatTakesNothingFromADeadClientIsLeft() {
        Session session = loop.session();
        session.server().window = 0;
        session.client().peerSends(MEGABYTE);
        session.client().peerResets();
        loop.pass(ofSeconds(70));
        assertThat(loop.admission.sessions()).isZero();
    }

    @Test
    void theServersLastErrorReachesAClientThatIsStillWriting() {
        Session session = loop.session();
        session.server().window = 0;
        session.client().peerSends(MEGABYTE);
        loop.run();
        session.server().peerSends(ERROR);
        session.server().peerResets();
        loop.run();
        assertThat(session.client().received()).isEqualTo(ERROR);
        assertThat(session.client().waiting()).isZero();
    }

    @Test
    void aBadFrameIsBlamedOnTheClientAfterTheAnswersToWhatCameBeforeIt() {
        FakeSocket client = loop.accept(FakeLoop.STARTUP, QUERY, BAD_FRAME);
        FakeSocket server = loop.latest();
        assertThat(server.received()).isEqualTo(FakeLoop.STARTUP);
        server.peerSends(AUTHENTICATED, READY);
        loop.run();
        assertThat(server.received()).isEqualTo(QUERY);
        assertThat(describe(client.received())).containsExactly("R", "Z");
        server.peerSends(COMPLETE, READY);
        server.peerCloses();
        loop.run();
        assertThat(text(client)).startsWith("C").contains("C08P01", "the client broke the protocol");
    }

    @Test
    void aCancellerWaitsForASlowServerUpToTheHandshakeTimeout() {
        loop.serverSilent = true;
        FakeSocket canceller = loop.accept(CANCEL);
        loop.pass(ofSeconds(7));
        loop.latest().connects = true;
        loop.pass(ofSeconds(7));
        assertThat(loop.latest().received()).isEqualTo(CANCEL);
        assertThat(canceller.outputEnded).isFalse();
        loop.latest().peerCloses();
        loop.run();
        assertThat(canceller.outputEnded).isTrue();
        assertThat(canceller.received()).isEmpty();

        FakeSocket inVain = loop.accept(CANCEL);
        loop.pass(ofSeconds(60));
        assertThat(text(inVain)).contains("limits.handshake-timeout");
    }

    @Test
    void aDrainSpeaksOnlyAfterTheServerHasLeft() {
        Session session = loop.session();
        loop.drain();
        assertThat(session.server().received()).isEqualTo(TERMINATE);
        assertThat(session.client().received()).isEmpty();
        session.client().peerSends(QUERY);
        loop.run();
        session.server().peerCloses();
        loop.run();
        assertThat(session.server().received()).isEmpty();
        assertThat(text(session.client())).contains("C57P01");
    }

    @Test
    void aDrainKeepsASessionUntilItsAnswerHasLeftTheProxyAndTheSystem() {
        Session session = loop.session(QUERY);
        session.client().window = 0;
        session.client().holdsOutput = true;
        session.server().peerSends(COMPLETE, READY);
        loop.run();
        loop.drain();
        loop.pass(ofMinutes(2));
        session.server().peerCloses();
        loop.pass(ofMinutes(2));
        session.client().window = Long.MAX_VALUE;
        loop.pass(ofMinutes(2));
        assertThat(describe(session.client().received())).containsExactly("C", "Z", "E");
        assertThat(session.client().closed).isFalse();

        session.client().holdsOutput = false;
        loop.pass(ofSeconds(7));
        assertThat(session.client().closed).isTrue();
    }

    @Test
    void theProxyAddsNothingToTheServersOwnLastWord() {
        Session session = loop.session();
        loop.drain();
        byte[] fatal = frame('E', "SFATAL\0VFATAL\0C57P05\0Midle for too long\0\0");
        session.server().peerSends(fatal);
        session.server().peerCloses();
        loop.run();
        assertThat(session.client().received()).isEqualTo(fatal);
    }

    @Test
    void aDrainWaitsForAPipelineWithACopyInIt() {
        Session session = loop.session(EXECUTE, SYNC, EXECUTE, frame('d', "1\n"), frame('c', ""), EXECUTE, SYNC);
        loop.drain();
        session.server().peerSends(COMPLETE, READY, frame('G', "\0\0\0"), COMPLETE);
        loop.run();
        assertThat(session.server().received()).isEmpty();
        session.server().peerSends(COMPLETE, READY);
        loop.run();
        assertThat(session.server().received()).isEqualTo(TERMINATE);
    }

    @Test
    void aDrainDoesNotWaitForAQueryThatTheServerHasSkipped() {
        Session before = loop.session(EXECUTE, QUERY, SYNC);
        before.server().peerSends(ERROR, READY);
        Session after = loop.session(EXECUTE);
        after.server().peerSends(ERROR);
        loop.run();
        after.client().peerSends(QUERY, SYNC);
        loop.run();
        after.server().peerSends(READY);
        after.server().received();
        loop.drain();
        assertThat(before.server().received()).isEqualTo(TERMINATE);
        assertThat(after.server().received()).isEqualTo(TERMINATE);
    }

    @Test
    void whatFollowsATerminateIsNoFault() {
        Session session = loop.session(TERMINATE, BAD_FRAME);
        session.server().peerCloses();
        loop.run();
        assertThat(session.client().received()).isEmpty();
    }

    @Test
    void theEndOfADrainCancelsEachStatementAndPassesOnTheAnswersFirst() {
        Session session = loop.session(QUERY, QUERY);
        loop.drain();
        loop.cut();
        for (int statement = 0; statement < 2; statement++) {
            assertThat(session.server().received()).isEmpty();
            loop.pass(ofMillis(100));
            assertThat(loop.latest().received()).isEqualTo(CANCEL);
            loop.latest().peerCloses();
            session.server().peerSends(ERROR, READY);
            loop.run();
        }
        assertThat(session.server().received()).isEqualTo(TERMINATE);
        session.server().peerCloses();
        loop.run();
        assertThat(text(session.client())).matches("(?s)(E.*C22012.*Z.*){2}C57P01.*");
    }

    @Test
    void theEndOfADrainClaimsNoOutcomeThatTheServerHasNotGiven() {
        Session silent = loop.session(QUERY);
        Session closing = loop.session(QUERY);
        loop.drain();
        loop.cut();
        closing.server().peerCloses();
        loop.pass(Relay.CANCEL_TIME);
        for (Session session : List.of(silent, closing)) {
            assertThat(session.client().received()).isEmpty();
            assertThat(session.client().outputEnded).isTrue();
        }
        assertThat(silent.server().wasReset).isTrue();
    }

    @Test
    void theEndOfADrainFailsACopyAndFlushesWhatHasNoSync() {
        Session copy = loop.session(QUERY);
        copy.server().peerSends(frame('G', "\0\0\0"));
        Session unsynced = loop.session(EXECUTE);
        Session midFrame = loop.session(Arrays.copyOf(MEGABYTE, 1000));
        loop.drain();
        loop.cut();
        assertThat(describe(copy.server().received())).containsExactly("f", "X");
        assertThat(describe(unsynced.server().received())).containsExactly("H", "X");
        assertThat(midFrame.server().received()).isEmpty();
        assertThat(midFrame.server().outputEnded).isTrue();
    }

    private static String text(FakeSocket socket) {
        return new String(socket.received(), ISO_8859_1);
    }
}
