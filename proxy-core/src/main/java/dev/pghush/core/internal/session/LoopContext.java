package dev.pghush.core.internal.session;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.count.Measure;
import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.traffic.TrafficSeries;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.PgMessageType;

/** What the sessions of one route share on one event loop. Only that loop's thread may use it. */
public final class LoopContext {
    final Workspace loop;
    final NoticePolicy policy;
    final int inspectBytes;
    final String route;

    final @Nullable TrafficSeries traffic;
    final Count sent;
    final Count received;
    final Count summaries;
    final Count replays;
    final Count muted;
    final Count ruleErrors;

    /** For a policy that does not follow its mutes. */
    final Pooler pooler = new Pooler();

    private final Ledger ledger;
    private final LabelSets labelSets;
    private final Count[] upstreamByType = new Count[256];
    private final Map<List<String>, UserCounts> byUser = new HashMap<>();
    private final UserCounts ofOtherUsers;

    /**
     * Makes the context of the calling thread.
     *
     * @param labelSets bounds the pairs of database and user, across all loops
     * @param inspectBytes how much of a notice's body the policy sees
     */
    public LoopContext(
            Workspace loop, String route, NoticePolicy policy, Ledger ledger, LabelSets labelSets, int inspectBytes) {
        this.loop = loop;
        this.route = route;
        this.policy = policy;
        this.ledger = ledger;
        this.labelSets = labelSets;
        this.inspectBytes = inspectBytes;
        traffic = loop.traffic == null || loop.applications == null
                ? null
                : new TrafficSeries(loop.traffic, ledger, loop.applications);
        sent = ledger.count(Measure.DOWNSTREAM_SENT);
        received = ledger.count(Measure.DOWNSTREAM_RECEIVED);
        summaries = ledger.count(Measure.INJECTED, "summary");
        replays = ledger.count(Measure.INJECTED, "replay");
        muted = ledger.count(Measure.SESSIONS_MUTED);
        ruleErrors = ledger.count(Measure.RULE_ERRORS);
        ofOtherUsers = new UserCounts(ledger, LabelSets.OTHER, LabelSets.OTHER);
        Arrays.setAll(upstreamByType, type -> ledger.count(Measure.UPSTREAM_RECEIVED, kind(type)));
    }

    Count upstream(byte type) {
        return upstreamByType[type & 0xff];
    }

    UserCounts ofOtherUsers() {
        return ofOtherUsers;
    }

    UserCounts userCounts(SessionIdentity who) {
        if (!labelSets.admit(route + "/" + who.database(), who.user())) {
            return ofOtherUsers;
        }
        return byUser.computeIfAbsent(
                List.of(who.database(), who.user()), key -> new UserCounts(ledger, who.database(), who.user()));
    }

    private static String kind(int type) {
        return switch (type) {
            case PgMessageType.DATA_ROW_RESPONSE -> "rows";
            case PgMessageType.COPY_DATA -> "copy";
            case PgMessageType.NOTICE_RESPONSE -> "notice";
            case PgMessageType.ERROR_RESPONSE -> "error";
            case PgMessageType.ASYNCHRONOUS_NOTICE -> "notification";
            case PgMessageType.PARAMETER_STATUS_RESPONSE -> "parameter";
            default -> "other";
        };
    }
}
