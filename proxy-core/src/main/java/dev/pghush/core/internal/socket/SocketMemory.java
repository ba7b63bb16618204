package dev.pghush.core.internal.socket;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells when socket buffers are about to fill the process's cgroup. Linux lets them take all that is left, and then kills
 * the process for its next page. Version 1 of cgroups does not count them against the limit. All threads share this.
 */
final class SocketMemory {
    private static final long LOOK_NANOS = MILLISECONDS.toNanos(10);

    /** A shortage lasts at least this long, so that sockets do not change their size all the time. */
    private static final long HOLD_NANOS = SECONDS.toNanos(10);

    /** For the pages of the program's code, a heap that still grows, and what peers have been told they may send. */
    private static final long RESERVE = 48 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(SocketMemory.class);

    private final Path cgroup;
    private final long limit;
    private volatile long nextLook = System.nanoTime();
    private volatile long scarceUntil;
    private volatile boolean scarce;

    /** {@code limit} is 0 if there is none. */
    SocketMemory(Path cgroup, long limit) {
        this.cgroup = cgroup;
        this.limit = limit;
    }

    static SocketMemory ofThisProcess() {
        try {
            String own = Files.readString(Path.of("/proc/self/cgroup")).replaceFirst("(?s).*0::(.*?)\n.*", "$1");
            Path cgroup = Path.of("/sys/fs/cgroup", own);
            return new SocketMemory(
                    cgroup,
                    Long.parseLong(
                            Files.readString(cgroup.resolve("memory.max")).strip()));
        } catch (IOException | NumberFormatException noLimit) {
            return new SocketMemory(Path.of(""), 0);
        }
    }

    boolean scarce() {
        return scarce;
    }

    /** Reads the cgroup's figures, unless that was done a moment ago. */
    void look(long now) {
        if (limit == 0 || now - nextLook < 0) {
            return;
        }
        nextLook = now + LOOK_NANOS;
        try {
            String figures = "\n" + Files.readString(cgroup.resolve("memory.stat"));
            long sockets = figure(figures, "sock");
            long used = sockets + figure(figures, "anon") + figure(figures, "slab");
            if (sockets > limit / 32 && limit - used < Math.max(RESERVE, limit / 4)) {
                if (!scarce) {
                    LOG.warn(
                            "Socket buffers hold {} MiB, and the memory limit is near. Large transfers are slowed until that passes.",
                            sockets >> 20);
                }
                scarceUntil = now + HOLD_NANOS;
                scarce = true;
            } else if (now - scarceUntil > 0) {
                scarce = false;
            }
        } catch (IOException noDescriptorLeft) {
            // The latest answer stands.
        }
    }

    private static long figure(String figures, String name) {
        int line = figures.indexOf("\n" + name + " ");
        return line < 0 ? 0 : Long.parseLong(figures, line + name.length() + 2, figures.indexOf('\n', line + 1), 10);
    }
}
