package dev.pghush.core.internal.memory;

import java.util.concurrent.atomic.AtomicLong;

/** A number of bytes that threads take from and give back. Nobody waits for it. */
public final class ByteQuota {
    private final long size;
    private final AtomicLong used = new AtomicLong();

    /** Makes a quota of so many bytes, with none taken. */
    public ByteQuota(long size) {
        this.size = size;
    }

    /** Takes bytes if they are there, and says whether they were. */
    public boolean take(long bytes) {
        return takeUpTo(size, bytes);
    }

    /** Like {@link #take}, but leaves the last quarter for what matters more. */
    public boolean takeSparingly(long bytes) {
        return takeUpTo(size - size / 4, bytes);
    }

    /** Takes bytes even if they are not there, for something that has another bound. */
    public void force(long bytes) {
        used.addAndGet(bytes);
    }

    /** Gives back bytes that were taken. */
    public void give(long bytes) {
        used.addAndGet(-bytes);
    }

    private boolean takeUpTo(long limit, long bytes) {
        for (long before = used.get(); before + bytes <= limit; before = used.get()) {
            if (used.compareAndSet(before, before + bytes)) {
                return true;
            }
        }
        return false;
    }
}
