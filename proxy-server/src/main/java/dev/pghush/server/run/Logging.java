package dev.pghush.server.run;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.core.Appender;
import ch.qos.logback.core.spi.ContextAwareBase;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.server.config.LogFormat;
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

    /** Writes what is queued, waiting a second at most. */
    public static void flush() {
        context().getLogger(Logger.ROOT_LOGGER_NAME).iteratorForAppenders().forEachRemaining(Appender::stop);
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        LogQueue queue = new LogQueue(
                Math.min(HeapShares.LOG, MAX_QUEUE_BYTES),
                event -> format.line(event),
                line -> System.err.writeBytes(line));
        queue.setContext(context);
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
