package dev.pghush.core.internal.memory;

/**
 * Bytes that connections take for as long as they are open, whatever they send. The constants are measured figures,
 * rounded up; a test that fills a small pod fails if they are too low.
 *
 * @param outside what lies outside the Java heap
 */
public record Weight(long heap, long outside) {
    /** Nothing. */
    public static final Weight NONE = new Weight(0, 0);

    /** A client's socket, before it has a session. */
    public static final Weight CONNECTION = new Weight(1024, Budget.FLOOR);

    /** A session with both its sockets, its conversation, its traffic's meter and its latest statement. */
    public static final Weight SESSION = new Weight(3 * 1024 + 768, 2 * Budget.FLOOR);

    /** TLS on one leg of a session. */
    public static final Weight TLS = new Weight(1024, 8 * 1024);

    /** What more TLS takes when the JDK does it, for a rare kind of key or where BoringSSL does not load. */
    public static final Weight JDK_TLS = new Weight(12 * 1024, 0);

    /** TLS on a connection that is still shaking hands. */
    public static final Weight TLS_HANDSHAKE = new Weight(2 * 1024, 24 * 1024);

    /** Both together. */
    public Weight plus(Weight other) {
        return new Weight(heap + other.heap, outside + other.outside);
    }

    /** What is left without the other. */
    public Weight minus(Weight other) {
        return new Weight(heap - other.heap, outside - other.outside);
    }

    /** How many of another weight fit into this one. */
    public long holds(Weight each) {
        return Math.max(0, Math.min(heap / Math.max(1, each.heap), outside / Math.max(1, each.outside)));
    }

    /** Whether either part is below zero. */
    public boolean overdrawn() {
        return heap < 0 || outside < 0;
    }
}
