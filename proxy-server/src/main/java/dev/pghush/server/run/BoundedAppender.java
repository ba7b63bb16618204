package dev.pghush.server.run;

import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.AsyncAppender;
import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.memory.ByteQuota;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.slf4j.event.KeyValuePair;

/**
 * Logback's queue, bounded in bytes. On its own it bounds only the number of events, whose sizes differ fiftyfold, and
 * counts none that it drops. This drops warnings last, and says how many lines are lost once the output moves again.
 */
final class BoundedAppender extends AsyncAppender {
    static final String NAME = "pghush-log";

    private static final int EVENT_BYTES = 256;
    private static final int STACK_TRACE_BYTES = 8192;

    private final ByteQuota quota;
    private final AtomicLong dropped = new AtomicLong();

    BoundedAppender(LoggerContext logback, long bytes, Consumer<ILoggingEvent> output) {
        quota = new ByteQuota(bytes);
        setContext(logback);
        setName(NAME);
        // The quota is used up before the queue is full, so Logback itself never drops an event.
        setQueueSize((int) (bytes / EVENT_BYTES));
        setDiscardingThreshold(0);
        setNeverBlock(true);
        AppenderBase<ILoggingEvent> writer = new AppenderBase<>() {
            private long told;

            @Override
            protected void append(ILoggingEvent event) {
                output.accept(event);
                quota.give(bytes(event));
                long untold = dropped.get() - told;
                if (untold > 0) {
                    told += untold;
                    String text =
                            "Dropped " + Figures.counted(untold, "line") + ", because the log was read too slowly.";
                    output.accept(new LoggingEvent(
                            "", logback.getLogger(BoundedAppender.class), Level.WARN, text, null, null));
                }
            }
        };
        writer.setContext(logback);
        writer.start();
        addAppender(writer);
    }

    long dropped() {
        return dropped.get();
    }

    @Override
    protected void append(ILoggingEvent event) {
        long bytes = bytes(event);
        if (event.getLevel().isGreaterOrEqual(Level.WARN) ? quota.take(bytes) : quota.takeSparingly(bytes)) {
            super.append(event);
        } else {
            dropped.incrementAndGet();
        }
    }

    /** An event holds each text twice, as an argument and in its message, and a character may take two bytes. */
    private static long bytes(ILoggingEvent event) {
        long bytes =
                EVENT_BYTES + 4L * String.valueOf(event.getFormattedMessage()).length();
        for (KeyValuePair pair : requireNonNullElse(event.getKeyValuePairs(), List.<KeyValuePair>of())) {
            bytes += 64 + (pair.value instanceof String text ? 2L * text.length() : 0);
        }
        return bytes + (event.getThrowableProxy() == null ? 0 : STACK_TRACE_BYTES);
    }
}
