package dev.pghush.server.report;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.rules.internal.tally.Site;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;

/** What {@code /api/tail} sends, as server-sent events. */
public sealed interface TailEvent {
    /**
     * A suppressed notice.
     *
     * @param observed whether it was delivered all the same, in observe mode
     * @param shortened whether a text was too long. It then ends in a mark.
     */
    record Line(
            String time,
            String rule,
            boolean observed,
            String severity,
            String route,
            String user,
            String database,
            String application,
            int pid,
            String client,
            String site,
            String siteId,
            String function,
            int line,
            String message,
            String detail,
            String context,
            Map<String, String> fields,
            boolean shortened,
            String replica,
            String replicaId)
            implements TailEvent {
        /** A replica of 0.2.0 sends no further fields. */
        public Line {
            fields = requireNonNullElse(fields, Map.of());
        }

        /** A line that a replica is sending now. */
        public static Line of(Tail.Line line, String replica, String replicaId) {
            SessionIdentity who = line.session();
            return new Line(
                    Instant.now().truncatedTo(ChronoUnit.MILLIS).toString(),
                    line.rule(),
                    line.observed(),
                    line.severity().label(),
                    who.route(),
                    who.user(),
                    who.database(),
                    who.application(),
                    line.pid(),
                    NetUtil.toAddressString(who.client()),
                    line.site(),
                    Site.id(line.siteId()),
                    line.function(),
                    line.line(),
                    line.message(),
                    line.detail(),
                    line.context(),
                    line.fields(),
                    line.shortened(),
                    replica,
                    replicaId);
        }
    }

    /** So many lines were left out, since the reader was too slow for them. */
    record Lost(long lost, String replicaId) implements TailEvent {}

    /** A replica's lines do not come. */
    record Gap(String address, String reason) implements TailEvent {}

    /** The event as it is sent, with the empty line that ends it. */
    default String encode() {
        return (this instanceof Lost ? "event: lost\n" : this instanceof Gap ? "event: missing\n" : "") + "data: "
                + Json.text((Record) this) + "\n\n";
    }

    /** Reads the data of an event, whose name is empty for a line. An event of another name is left out. */
    static Optional<TailEvent> decode(String name, String data) throws IOException {
        return switch (name) {
            case "" -> Optional.of(Json.read(Line.class, data));
            case "lost" -> Optional.of(Json.read(Lost.class, data));
            case "missing" -> Optional.of(Json.read(Gap.class, data));
            default -> Optional.empty();
        };
    }
}
