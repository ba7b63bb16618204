package dev.pghush.server.run;

import static java.util.Comparator.comparingLong;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Figures;
import dev.pghush.core.internal.Moment;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.rules.internal.flood.Flood;
import dev.pghush.rules.internal.flood.Floods;
import dev.pghush.rules.internal.text.Printable;
import dev.pghush.server.report.Json;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/** Writes a line for each flood, at a bounded rate, and keeps some for the API. */
final class FloodLog {
    private static final Logger LOG = LoggerFactory.getLogger(FloodLog.class);

    /** So many lines may come at once. After them there is one a second, for the largest flood of that second. */
    private static final int BURST = 50;

    private static final long SECOND = SECONDS.toNanos(1);
    private static final long LEFT_OUT_EVERY = SECONDS.toNanos(10);
    private static final int FLOOD_BYTES = 512;

    private final Floods floods;
    private final Supplier<String> replica;
    private final int kept = HeapShares.fit(HeapShares.FLOODS / 3, FLOOD_BYTES, Flood.LATEST);
    private List<Flood> ended = List.of();

    private long lines = BURST;
    private long lastSweep;
    private long leftOut;
    private long leftOutBytes;
    private long leftOutSince;

    FloodLog(Floods floods, Supplier<String> replica, long now) {
        this.floods = floods;
        this.replica = replica;
        lastSweep = now;
    }

    /** The running, the largest and the latest floods, the newest first. */
    synchronized List<Flood> latest(Moment now) {
        return Flood.worthKeeping(
                Stream.concat(floods.underWay(kept, now, replica.get()).stream(), ended.stream()), kept);
    }

    /** Tells what is due, once a second at most. At the {@code last} call that is everything. */
    synchronized void sweep(Moment now, boolean last) {
        long seconds = (now.nanos() - lastSweep) / SECOND;
        if (seconds == 0 && !last) {
            return;
        }
        lastSweep += seconds * SECOND;
        lines = Math.min(BURST, lines + Math.max(1, seconds));
        leftOutSince = leftOut == 0 ? now.nanos() : leftOutSince;
        leftOut += floods.unfollowed();
        List<Flood> due = floods.sweep(last, now, replica.get());
        if (!due.isEmpty()) {
            ended = Flood.worthKeeping(
                    Stream.concat(ended.stream(), due.stream().filter(flood -> !flood.ongoing())), kept);
        }
        due.stream().sorted(comparingLong(Flood::bytes).reversed()).forEach(this::tell);
        if (leftOut > 0 && (last || now.nanos() - leftOutSince >= LEFT_OUT_EVERY)) {
            LOG.atInfo()
                    .addKeyValue("event", "floods_left_out")
                    .addKeyValue("floods", leftOut)
                    .addKeyValue("bytes", leftOutBytes)
                    .log(
                            "Left out {}, with at least {} of notices.",
                            Figures.counted(leftOut, "more flood"),
                            Figures.bytes(leftOutBytes));
            leftOut = leftOutBytes = 0;
        }
    }

    private void tell(Flood flood) {
        if (lines > 0) {
            lines--;
            write(flood);
        } else if (!flood.ongoing()) {
            leftOut++;
            leftOutBytes += flood.bytes();
        }
    }

    private static void write(Flood flood) {
        LoggingEventBuilder line = LOG.atInfo().addKeyValue("event", "flood");
        for (Map.Entry<String, Object> member : Json.members(flood).entrySet()) {
            line = line.addKeyValue(member.getKey(), member.getValue());
        }
        boolean observed = flood.suppressedBytes() == 0 && flood.suppressibleBytes() > 0;
        line.log(
                "Flood {}: {} sent {} ({}) in {} s from {} to {}@{}, application {}, pid {}, client {}, route {}. {}",
                flood.ongoing() ? "goes on" : "ended",
                flood.site().isEmpty() ? "an unknown site" : flood.site(),
                Figures.counted(flood.notices(), "notice"),
                Figures.bytes(flood.bytes()),
                flood.seconds(),
                flood.started(),
                flood.user(),
                flood.database(),
                Printable.quoted(flood.application()),
                flood.pid(),
                flood.client(),
                flood.route(),
                flood.rule().isEmpty()
                        ? "No rule suppressed any."
                        : "Rule \"%s\" %s %s."
                                .formatted(
                                        flood.rule(),
                                        observed ? "would have suppressed" : "suppressed",
                                        Figures.bytes(observed ? flood.suppressibleBytes() : flood.suppressedBytes())));
    }
}
