package dev.pghush.server.run;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class BoundedAppenderTest {
    private final LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    private final CompletableFuture<Void> reading = new CompletableFuture<>();
    private final List<String> written = new CopyOnWriteArrayList<>();
    private final BoundedAppender appender = new BoundedAppender(context, 40_000, event -> {
        reading.join();
        written.add(event.getFormattedMessage());
    });

    @Test
    void aStalledReaderCostsLinesByTheirSizeAndWarningsLastAndIsToldHowMany() {
        String info = "i".repeat(2000);
        String warning = "w".repeat(2000);
        appender.start();
        log(100, Level.INFO, info);
        log(1, Level.WARN, warning);
        reading.complete(null);
        appender.stop();
        assertThat(written)
                .containsExactly(info, "Dropped 97 lines, because the log was read too slowly.", info, info, warning);
    }

    @Test
    void everyShortLineIsWrittenOrCounted() {
        appender.start();
        log(1000, Level.WARN, "");
        reading.complete(null);
        appender.stop();
        assertThat(appender.dropped()).isPositive();
        assertThat(written).filteredOn(String::isEmpty).hasSize(1000 - (int) appender.dropped());
    }

    private void log(int lines, Level level, String message) {
        for (int i = 0; i < lines; i++) {
            appender.doAppend(new LoggingEvent("", context.getLogger("test"), level, message, null, null));
        }
    }
}
