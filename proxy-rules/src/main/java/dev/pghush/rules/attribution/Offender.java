package dev.pghush.rules.attribution;

/**
 * The notices of one {@link Origin} and what they have cost. The counts are exact since it was last taken into the table.
 *
 * @param errorBytes how many more bytes it may have sent before that
 * @param recentBytesPerSecond its rate over about the last ten seconds
 * @param firstSeen a time in nanoseconds on the clock that the notices came with, exact to a millisecond, as is {@code lastSeen}
 * @param statements about how many statements raised the notices
 * @param severalCallers whether the site was reached from more than one place, as a logging helper is
 * @param recentSuppressedBytesPerSecond the part of the recent rate that the rules cut, going by its latest notices
 * @param recentSuppressibleBytesPerSecond the same for what they would cut
 * @param flooded whether it has flooded a session, however quiet it was in others
 */
public record Offender(
        Origin origin,
        Sample sample,
        long notices,
        long bytes,
        long suppressedBytes,
        long suppressibleBytes,
        long contextBytes,
        long errorBytes,
        double recentBytesPerSecond,
        long firstSeen,
        long lastSeen,
        long statements,
        boolean severalCallers,
        double recentSuppressedBytesPerSecond,
        double recentSuppressibleBytesPerSecond,
        boolean flooded) {
    /** An offender of whose statements and callers nothing is known. */
    public Offender(
            Origin origin,
            Sample sample,
            long notices,
            long bytes,
            long suppressedBytes,
            long suppressibleBytes,
            long contextBytes,
            long errorBytes,
            double recentBytesPerSecond,
            long firstSeen,
            long lastSeen) {
        this(
                origin,
                sample,
                notices,
                bytes,
                suppressedBytes,
                suppressibleBytes,
                contextBytes,
                errorBytes,
                recentBytesPerSecond,
                firstSeen,
                lastSeen,
                notices,
                false,
                0,
                0,
                false);
    }
}
