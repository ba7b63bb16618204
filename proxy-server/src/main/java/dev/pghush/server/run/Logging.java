package dev.pghush.server.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.spi.ContextAwareBase;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.server.config.LogFormat;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sets Logback up. Lines go to standard error through a queue, which drops them rather than wait for a stalled reader. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final int MAX_QUEUE_BYTES = 4 << 20;

    private static volatile LogFormat format = LogFormat.TEXT;

    /** Changes what is logged, and how. */
    public static void apply(String level, LogFormat wanted) {
        format = wanted;
        context().getLogger("dev.pghush").setLevel(Level.toLevel(level));
    }

    /** How many lines have been dropped because nobody read them in time. */
    static long droppedLines() {
        return context().getLogger(Logger.ROOT_LOGGER_NAME).getAppender(BoundedAppender.NAME)
                        instanceof BoundedAppender queue
                ? queue.dropped()
                : 0;
    }

    /** Writes what is queued, waiting a second at most. */
    public static void flush() {
        Optional.ofNullable(context().getLogger(Logger.ROOT_LOGGER_NAME).getAppender(BoundedAppender.NAME))
                .ifPresent(Appender::stop);
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        BoundedAppender queue = new BoundedAppender(
                context,
                Math.min(HeapShares.LOG, MAX_QUEUE_BYTES),
                event -> System.err.writeBytes(format.line(event).getBytes(UTF_8)));
        queue.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(queue);
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
        context.getLogger("dev.pghush").setLevel(Level.INFO);
        context.getLogger("notices").setLevel(Level.INFO);
        queue.addFilter(new RepeatLimit());
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static LoggerContext context() {
        return (LoggerContext) LoggerFactory.getILoggerFactory();
    }
}
