package dev.pghush.lab.os;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;

/** An action that runs once: when it is closed, or else when the JVM exits, on Ctrl-C too. */
public final class Cleanup implements AutoCloseable {
    private static final Deque<Cleanup> PENDING = new ConcurrentLinkedDeque<>();
    private static volatile boolean exiting;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            exiting = true;
            for (Cleanup next = PENDING.pollFirst(); next != null; next = PENDING.pollFirst()) {
                next.close();
            }
        }));
    }

    private @Nullable AutoCloseable action;

    /** Registers an action. At exit the latest runs first. */
    public Cleanup(AutoCloseable action) {
        this.action = action;
        PENDING.addFirst(this);
    }

    /** Whether the JVM is on its way out, so that failures are to be expected. */
    public static boolean exiting() {
        return exiting;
    }

    @Override
    public synchronized void close() {
        try {
            if (action != null) {
                action.close();
            }
        } catch (Exception e) {
            System.err.println("pghush: could not clean up: " + e.getMessage());
        } finally {
            action = null;
            PENDING.remove(this);
        }
    }
}
