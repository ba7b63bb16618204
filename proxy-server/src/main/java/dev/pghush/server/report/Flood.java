package dev.pghush.server.report;

import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.internal.flood.Floods;
import io.netty.util.NetUtil;
import java.time.Instant;
import java.util.Comparator;

/**
 * What one site sent one session without a pause, if that was a flood. It holds no text of a notice.
 *
 * @param seconds from its first notice to its latest
 * @param rule the latest that suppressed a notice of it, or would have; else empty
 */
public record Flood(
        String started,
        double seconds,
        boolean ongoing,
        String site,
        String siteId,
        String route,
        String user,
        String database,
        String application,
        int pid,
        String client,
        long notices,
        long bytes,
        long suppressedBytes,
        long suppressibleBytes,
        String rule,
        String replica) {
    /** How many a proxy keeps, and an answer has. */
    public static final int LATEST = 300;

    /** The order of an answer. */
    public static final Comparator<Flood> NEWEST_FIRST =
            comparing((Flood each) -> Instant.parse(each.started)).reversed().thenComparingInt(Flood::pid);

    /** A flood of a replica, by that replica's name. */
    public static Flood of(Floods.Report report, Moment now, String replica) {
        SessionIdentity who = report.session();
        return new Flood(
                now.instantOf(report.start()).toString(),
                NANOSECONDS.toMillis(report.end() - report.start()) / 1000.0,
                report.ongoing(),
                report.site(),
                Site.id(report.siteId()),
                who.route(),
                who.user(),
                who.database(),
                who.application(),
                report.pid(),
                NetUtil.toAddressString(who.client()),
                report.notices(),
                report.bytes(),
                report.suppressedBytes(),
                report.suppressibleBytes(),
                report.rule(),
                replica);
    }
}
