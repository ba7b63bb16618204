package dev.pghush.server.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.UnsynchronizedAppenderBase;
import dev.pghush.core.internal.memory.ByteQuota;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;

/** Hands lines to a thread that writes them. When so many bytes wait, it drops lines, and warnings last. */
final class LogQueue extends UnsynchronizedAppenderBase<ILoggingEvent> {
    /** A line's array, its task and its place in the queue. */
    private static final int LINE_BYTES = 80;

    private final ByteQuota room;
    private final Function<ILoggingEvent, String> format;
    private final Consumer<byte[]> output;
    private final ExecutorService writer =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("pghush-log", true));

    LogQueue(long bytes, Function<ILoggingEvent, String> format, Consumer<byte[]> output) {
        this.room = new ByteQuota(bytes);
        this.format = format;
        this.output = output;
    }

    /** Writes what is queued, waiting a second at most. */
    @Override
    public void stop() {
        super.stop();
        writer.shutdown();
        try {
            writer.awaitTermination(1, SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    protected void append(ILoggingEvent event) {
        byte[] line = format.apply(event).getBytes(UTF_8);
        int bytes = line.length + LINE_BYTES;
        if (event.getLevel().isGreaterOrEqual(Level.WARN) ? room.take(bytes) : room.takeSparingly(bytes)) {
            writer.execute(() -> {
                output.accept(line);
                room.give(bytes);
            });
        }
    }
}
