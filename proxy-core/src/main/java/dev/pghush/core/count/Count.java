package dev.pghush.core.count;

/** A number of events and their bytes. One thread adds to it; any thread may read it, a moment late. */
public final class Count {
    private long events;
    private long bytes;

    /** Adds to both numbers. */
    public void add(long moreEvents, long moreBytes) {
        events += moreEvents;
        bytes += moreBytes;
    }

    /** How many events there were. */
    public long events() {
        return events;
    }

    /** How many bytes they had. */
    public long bytes() {
        return bytes;
    }
}
