package dev.pghush.server.run;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.filter.Filter;
import ch.qos.logback.core.spi.FilterReply;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lets a few lines of each format through in a window, and then says how many it left out. */
final class RepeatLimit extends Filter<ILoggingEvent> {
    private static final Logger LOG = LoggerFactory.getLogger(RepeatLimit.class);
    private static final int LINES = 5;
    private static final int WINDOW_SECONDS = 10;
    private static final int MAX_FORMATS = 100;

    private final Map<String, Integer> seen = new HashMap<>();

    @Override
    public synchronized FilterReply decide(ILoggingEvent event) {
        // The program's own lines answer an operator's action, and logged notices have a limit of their own.
        if (event.getLoggerName().matches("dev\\.pghush\\.server\\.run\\..*|notices")) {
            return FilterReply.NEUTRAL;
        }
        String format =
                seen.size() < MAX_FORMATS || seen.containsKey(event.getMessage()) ? event.getMessage() : "(various)";
        int count = seen.merge(format, 1, Integer::sum);
        if (count == 1) {
            CompletableFuture.delayedExecutor(WINDOW_SECONDS, SECONDS, Runnable::run)
                    .execute(() -> endWindow(format));
        }
        return count <= LINES ? FilterReply.NEUTRAL : FilterReply.DENY;
    }

    private synchronized void endWindow(String format) {
        int leftOut = requireNonNull(seen.remove(format)) - LINES;
        if (leftOut > 0) {
            LOG.warn("Left out {} more lines in {} s like: {}", leftOut, WINDOW_SECONDS, format.replace("{}", "..."));
        }
    }
}
