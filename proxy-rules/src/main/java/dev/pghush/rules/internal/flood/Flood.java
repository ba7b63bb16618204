package dev.pghush.rules.internal.flood;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;

import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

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

    /**
     * At most so many floods, the newest first. A third of them are the largest. The rest are those that have been running
     * longest, and then the newest.
     */
    public static List<Flood> worthKeeping(Stream<Flood> floods, int most) {
        List<Flood> all = floods.sorted(NEWEST_FIRST).toList();
        // Two floods can be equal, as behind a pooler that gives all sessions one pid.
        Set<Flood> taken = Collections.newSetFromMap(new IdentityHashMap<>());
        return Stream.of(
                        all.stream()
                                .sorted(comparingLong(flood -> -flood.bytes))
                                .limit(most / 3),
                        all.stream().filter(Flood::ongoing).sorted(NEWEST_FIRST.reversed()),
                        all.stream())
                .flatMap(some -> some)
                .filter(taken::add)
                .limit(most)
                .sorted(NEWEST_FIRST)
                .toList();
    }
}
