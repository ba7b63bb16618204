package dev.pghush.core.internal.session;

import static java.util.Comparator.comparingLong;

import dev.pghush.core.policy.SessionIdentity;
import java.util.Comparator;

/**
 * An open session at one moment. It has no part of the cancel key but the process ID.
 *
 * @param pid the server's process ID, or 0 before the server has given it
 * @param state {@code connecting}, or as in {@code pg_stat_activity}: active, idle, or idle in transaction
 * @param statement the one that runs, or else the latest, without its values; empty if it is not known
 * @param upstreamBytes all that the server sent
 * @param bytes of the notices that the server sent
 */
public record SessionStatus(
        int pid,
        SessionIdentity identity,
        String state,
        String statement,

        long ageNanos,
        long upstreamBytes,
        long notices,
        long bytes,
        long suppressedBytes,
        long suppressibleBytes,
        long recentBytesPerSecond,
        String loudestSite) {
    /** Those that flood now come first, and then those that have been sent the most. */
    public static final Comparator<SessionStatus> NOISIEST_FIRST = comparingLong(SessionStatus::recentBytesPerSecond)
            .thenComparingLong(SessionStatus::bytes)
            .thenComparingLong(SessionStatus::upstreamBytes)
            .reversed()
            .thenComparingInt(SessionStatus::pid);
}
