package dev.pghush.server.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class LogQueueTest {
    @Test
    void aStalledReaderCostsLinesByTheirSizeAndWarningsLast() {
        CompletableFuture<Void> reading = new CompletableFuture<>();
        List<String> written = new CopyOnWriteArrayList<>();
        LogQueue queue = new LogQueue(10_000, ILoggingEvent::getMessage, line -> {
            reading.join();
            written.add(new String(line, UTF_8));
        });
        queue.start();
        for (int i = 0; i < 100; i++) {
            queue.doAppend(event(Level.INFO, "i".repeat(2000)));
        }
        queue.doAppend(event(Level.WARN, "w".repeat(2000)));
        reading.complete(null);
        queue.stop();
        assertThat(written).map(line -> line.charAt(0)).containsExactly('i', 'i', 'i', 'w');
    }

    private static ILoggingEvent event(Level level, String message) {
        LoggingEvent event = new LoggingEvent();
        event.setLevel(level);
        event.setMessage(message);
        return event;
    }
}
