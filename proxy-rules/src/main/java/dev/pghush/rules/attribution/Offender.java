package dev.pghush.rules.attribution;

/**
 * A group of notices and what it has cost. The counts are exact since the group was last taken into the table.
 *
 * @param errorBytes how many more bytes it may have sent before that
 * @param recentBytesPerSecond its rate over about the last ten seconds
 * @param firstSeen a time in nanoseconds on the clock that the notices came with, as is {@code lastSeen}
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
        long lastSeen) {
    Offender plus(Offender other) {
        return new Offender(
                origin,
                sample,
                notices + other.notices,
                bytes + other.bytes,
                suppressedBytes + other.suppressedBytes,
                suppressibleBytes + other.suppressibleBytes,
                contextBytes + other.contextBytes,
                errorBytes + other.errorBytes,
                recentBytesPerSecond + other.recentBytesPerSecond,
                Math.min(firstSeen, other.firstSeen),
                Math.max(lastSeen, other.lastSeen));
    }
}
