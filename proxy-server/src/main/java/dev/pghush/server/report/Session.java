package dev.pghush.server.report;

import static java.util.Comparator.comparingLong;

import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.session.SessionStatus;
import dev.pghush.core.policy.SessionIdentity;
import io.netty.util.NetUtil;
import java.util.Comparator;

/**
 * An open session.
 *
 * @param statement the latest SQL, without its literals
 * @param upstreamBytes all that the server sent
 * @param bytes of the notices that the server sent
 * @param site the one that was the loudest lately, or empty
 */
public record Session(
        int pid,
        String client,
        String route,
        String user,
        String database,
        String application,
        String state,
        String statement,
        String started,
        long upstreamBytes,
        long notices,
        long bytes,
        long suppressedBytes,
        long suppressibleBytes,
        long recentBytesPerSecond,
        String site,
        String replica) {
    static final Comparator<Session> NOISIEST_FIRST = comparingLong(Session::recentBytesPerSecond)
            .thenComparingLong(Session::bytes)
            .thenComparingLong(Session::upstreamBytes)
            .reversed()
            .thenComparingInt(Session::pid)
            .thenComparing(Session::replica);

    /** A session of a replica, by that replica's name. */
    public static Session of(SessionStatus status, Moment now, String replica) {
        SessionIdentity who = status.identity();

        return new Session(
                status.pid(),
                NetUtil.toAddressString(who.client()),
                who.route(),
                who.user(),
                who.database(),
                who.application(),
                status.state(),
                status.statement(),
                now.instantOf(now.nanos() - status.ageNanos()).toString(),
                status.upstreamBytes(),
                status.notices(),
                status.bytes(),
                status.suppressedBytes(),
                status.suppressibleBytes(),
                status.recentBytesPerSecond(),
                status.loudestSite(),
                replica);
    }
}
