package dev.pghush.core.internal.memory;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One bound on all bytes that are kept from one turn of a loop to a later one. Each such buffer comes from this
 * budget's allocator, and counts until it is released. Other objects are charged to it. All threads share it.
 *
 * <p>Nothing is ever refused that has been read already. Instead, each {@link Use} stops asking at its own level, so
 * the greedy uses cannot starve the needy ones.
 */
public final class Budget {
    /** The largest read. */
    public static final int MAX_READ = 128 * 1024;

    /** The largest read once unsent bytes have had their share. A socket that calls itself writable takes this much. */
    public static final int TIGHT_READ = 16 * 1024;

    /** What a connection may always read or keep, however full the budget is. Its {@link Weight} pays for that. */
    public static final int FLOOR = 1024;

    /** One read may take this fraction of the room that is left for unsent bytes. */
    private static final int READS_IN_ROOM = 16;

    /** What bytes are kept for, and how many eighths of the budget may be in use when it asks for more. */
    public enum Use {
        /** All of a long notice, so that its verdict can go by its CONTEXT. */
        LONG_NOTICE(3),
        /** Suppressed notices that would be delivered ahead of an error, beyond the first kilobyte. */
        LONG_REPLAY(3),
        /** What a peer did not take. */
        UNSENT(4),
        /** The first kilobyte of a replay. */
        REPLAY(5),
        /** The start of a TLS record whose rest is still to come. */
        TLS_RECORD(5),
        /** The start of a message or of a start-up packet whose rest is still to come. */
        HEAD(6),
        /** What a peer did not take although its socket had promised room. */
        SHORT_WRITE(7);

        private final int eighths;

        Use(int eighths) {
            this.eighths = eighths;
        }
    }

    // A pool would hold on to more than it hands out.
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false);
    private final AtomicLong charged = new AtomicLong();
    private final long limit;

    /** Makes an unused budget of so many bytes. */
    public Budget(long limit) {
        this.limit = limit;
    }

    /** How many bytes may be kept. */
    public long limit() {
        return limit;
    }

    /** How many bytes are kept now. */
    public long used() {
        return allocator.metric().usedDirectMemory() + allocator.metric().usedHeapMemory() + charged.get();
    }

    /** Where buffers that are kept must come from. */
    public ByteBufAllocator allocator() {
        return allocator;
    }

    /** Whether a buffer of this size may be kept for this use. */
    public boolean allows(Use use, int bytes) {
        return room(use, used()) >= bytes;
    }

    /** Counts objects that follow a session's requests, or takes them off with a negative number. */
    public void charge(int bytes) {
        if (bytes != 0) {
            charged.addAndGet(bytes);
        }
    }

    /** Whether more such objects may be kept. Prepared statements can stay for days, so they get a quarter at most. */
    public boolean allowsCharge(int bytes) {
        return charged.get() + bytes <= limit / 4 && allows(Use.HEAD, bytes);
    }

    /** How much to read at once, given that the peer may take none of it. */
    public int readSize() {
        long used = used();
        if (room(Use.SHORT_WRITE, used) < TIGHT_READ) {
            return FLOOR;
        }
        return (int) Math.max(TIGHT_READ, Math.min(MAX_READ, room(Use.UNSENT, used) / READS_IN_ROOM));
    }

    /** A buffer with what is left of an earlier one, which it releases, and then all of some more bytes. */
    public ByteBuf keep(@Nullable ByteBuf earlier, ByteBuf more) {
        ByteBuf kept = allocator.directBuffer((earlier == null ? 0 : earlier.readableBytes()) + more.readableBytes());
        if (earlier != null) {
            kept.writeBytes(earlier);
            earlier.release();
        }
        return kept.writeBytes(more);
    }

    private long room(Use use, long used) {
        return limit / 8 * use.eighths - used;
    }
}
