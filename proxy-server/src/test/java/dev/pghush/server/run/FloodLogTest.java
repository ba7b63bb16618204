package dev.pghush.server.run;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import dev.pghush.core.count.Books;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Verdict;
import dev.pghush.rules.Example;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.flood.Flood;
import dev.pghush.rules.internal.tally.SiteTallies;
import java.net.InetAddress;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/** Floods on a clock that the test moves. */
class FloodLogTest {
    private final SiteTallies sites = new SiteTallies(List.of(), 10, 1);
    private final FloodLog log = new FloodLog(sites.floods(), () -> "here", 0);
    private final ListAppender<ILoggingEvent> lines = new ListAppender<>();
    private final Logger logger = (Logger) LoggerFactory.getLogger(FloodLog.class);
    private int second;

    @BeforeEach
    void listen() {
        lines.start();
        logger.addAppender(lines);
    }

    @AfterEach
    void stopListening() {
        logger.detachAppender(lines);
    }

    @Test
    void aLastingFloodIsToldNowAndThenAndWithinTenSecondsOfItsEnd() {
        Watcher.SessionWatcher session = session();
        while (second < 1000) {
            raise(session, 3, 50);
            pass(1);
        }
        assertThat(lines()).hasSize(7).allMatch(line -> line.startsWith("Flood goes on: f:3"));
        pass(9);
        assertThat(lines())
                .hasSize(8)
                .last()
                .asString()
                .startsWith("Flood ended: f:3 sent 50000 notices (5.0 MB) in 999.0 s from 1970-01-01T00:00:00Z");
    }

    @Test
    void eachLineOfALoopIsAFloodAndAPauseBeginsAnother() {
        Watcher.SessionWatcher session = session();
        for (int round = 0; round < 200; round++) {
            IntStream.rangeClosed(1, 12).forEach(line -> raise(session, line, 1));
        }
        pass(5);
        raise(session, 7, 100);
        raise(session, 99, 99);
        pass(10);
        assertThat(log.latest(now()))
                .hasSize(13)
                .noneMatch(Flood::ongoing)
                .first()
                .matches(flood -> flood.site().equals("f:7") && flood.notices() == 100);
        assertThat(session.loudestSite()).isEqualTo("f:7");
    }

    @Test
    void ofAThousandFloodsTheLargestAreToldAndTheRestAddedUp() {
        IntStream.range(0, 1000).forEach(i -> raise(session(), 3, i == 500 ? 5000 : 100));
        pass(30);
        assertThat(lines())
                .hasSize(51)
                .startsWith(lines().stream()
                        .filter(line -> line.contains("5000 notices"))
                        .findFirst()
                        .orElseThrow())
                .endsWith("Left out 950 more floods, with at least 9.5 MB of notices.");
        assertThat(log.latest(now())).hasSize(Flood.LATEST);
    }

    @Test
    void aRunningFloodAndALargeOneOutlastManyThatHaveEnded() {
        Watcher.SessionWatcher running = session();
        raise(running, 1, 100);
        raise(session(), 2, 5000);
        for (int round = 0; round < 20; round++) {
            pass(1);
            raise(running, 1, 1);
            IntStream.range(0, round < 10 ? 50 : 0).forEach(i -> raise(session(), 3, 200));
        }
        assertThat(log.latest(now()))
                .hasSize(Flood.LATEST)
                .isSortedAccordingTo(Flood.NEWEST_FIRST)
                .anyMatch(flood -> flood.site().equals("f:1") && flood.ongoing())
                .anyMatch(flood -> flood.site().equals("f:2") && !flood.ongoing());
    }

    private Watcher.SessionWatcher session() {
        return sites.watcher(new Books()).open(notice(1));
    }

    private void raise(Watcher.SessionWatcher session, int line, int times) {
        for (int i = 0; i < times; i++) {
            session.settled(notice(line), Verdict.PASS, 0, 0, now().nanos());
        }
    }

    private void pass(int seconds) {
        for (int i = 0; i < seconds; i++) {
            second++;
            log.sweep(now(), false);
        }
    }

    private Moment now() {
        return new Moment(SECONDS.toNanos(second), Instant.ofEpochSecond(second));
    }

    private List<String> lines() {
        return lines.list.stream().map(ILoggingEvent::getFormattedMessage).toList();
    }

    private static Example notice(int line) {
        return new Example(
                Severity.NOTICE,
                Source.RAISE,
                Map.of(Field.MESSAGE, "hello", Field.CONTEXT, "PL/pgSQL function f() line " + line + " at RAISE"),
                Phase.STATEMENT,
                new SessionIdentity("u", "d", "", InetAddress.getLoopbackAddress()),
                100);
    }
}
