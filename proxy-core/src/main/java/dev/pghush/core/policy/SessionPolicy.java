package dev.pghush.core.policy;

/** Judges the notices of one session, on that session's thread. It must never block. */
public interface SessionPolicy {
    /** Decides at once what becomes of a notice, at {@code now} nanoseconds on a monotonic clock. */
    Verdict judge(Notice notice, long now);

    /**
     * Reports a notice whose last byte has arrived.
     *
     * @param suppressedBytes how much of it the client did not get
     * @param suppressibleBytes how much of it the client would not have got but for observe mode
     */
    default void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {}

    /** The site that has sent this session the most bytes, such as {@code billing.sync:12}, or empty. */
    default String loudestSite() {
        return "";
    }
}
