package dev.pghush.server.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.pghush.core.count.Figures;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongConsumer;

/** A line on standard error that says how much has been read. It is shown only on a terminal. */
final class Progress implements LongConsumer, AutoCloseable {
    private static final long INTERVAL = MILLISECONDS.toNanos(200);
    private static final String ERASE = "\r\u001b[K";

    private final PrintWriter err;
    private final long total;
    private final boolean visible = onTerminal();
    private long done;
    private long due = System.nanoTime();

    /** {@code total} is 0 if it is not known, as with a pipe. */
    Progress(PrintWriter err, long total) {
        this.err = err;
        this.total = total;
    }

    @Override
    public void accept(long moreBytes) {
        done += moreBytes;
        if (visible && System.nanoTime() - due >= 0) {
            due = System.nanoTime() + INTERVAL;
            show("Read " + Figures.bytes(done)
                    + (total == 0
                            ? ""
                            : " of " + Figures.bytes(total) + " (" + Math.min(100, 100 * done / total) + "%)"));
        }
    }

    @Override
    public void close() {
        if (visible) {
            show("");
        }
    }

    private void show(String text) {
        err.print(ERASE + text);
        err.flush();
    }

    /** Java only tells whether both input and output are a terminal, and here either may be a pipe. Linux tells more. */
    private static boolean onTerminal() {
        try {
            return Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString().matches("/dev/(pts/|tty).*");
        } catch (IOException notLinux) {
            return Terminal.present();
        }
    }
}
