package dev.pghush.core.internal.session;

import dev.pghush.core.internal.conversation.Conversation;
import dev.pghush.core.internal.mute.Muting;
import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.mute.SampleRole;
import dev.pghush.core.internal.mute.WatchedMute;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.StartupMessage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The mute of one session, and whether it holds. It travels only in the start-up packet: behind a pooler, a SET would stay on
 * the server's connection and silence other clients.
 *
 * <p>A session in the sample is not muted at the server, so this does the server's part: it drops what is below the level,
 * without a word. Either kind of session reports its requests, from which the rest is estimated.
 */
final class SessionMute implements SessionPolicy {
    private final SessionPolicy rules;
    private final Conversation conversation;
    private final Pooler pooler;
    private final Severity level;
    private final @Nullable WatchedMute watched;
    private final @Nullable SampleRole role;

    /** What becomes of a notice below the level. It is null unless the session is in the sample. */
    private final @Nullable Verdict dropped;

    private boolean refused;
    private long droppedBytes;

    SessionMute(Severity level, SessionPolicy rules, Conversation conversation, Pooler pooler) {
        this.level = level;
        this.rules = rules;
        this.conversation = conversation;
        this.pooler = pooler;
        watched = rules instanceof Muting muting ? muting.mute().orElse(null) : null;
        role = watched == null ? null : watched.joinSample().orElse(null);
        dropped = role != null && role.sampled()
                ? new Verdict(new Suppression(role.mute(), false, 0, 0), null, List.of())
                : null;
    }

    /** A start-up packet with the mute, if the server is to apply it. */
    StartupMessage addTo(StartupMessage startup) {
        return atServer() ? startup.muted(level).orElseThrow() : startup;
    }

    /** The upstream's first answer refuses options. This returns whether the mute was among them. */
    boolean refusedAtOnce() {
        boolean sent = atServer();
        refused |= sent;
        return sent;
    }

    /** The start-up has ended in an error. */
    void loginFailed(Notice error, SessionIdentity who) {
        if (atServer() && Pooler.isRefusal(error, who)) {
            pooler.failedLogin(who);
        }
    }

    /** The start-up has ended well. This returns whether the server has the mute, for all that is known. */
    boolean loggedIn() {
        if (dropped == null) {
            pooler.loggedIn(refused);
        }
        return atServer() && !ignored();
    }

    /** The server has answered a request, and is about to say that it is ready for the next. */
    void answered() {
        if (role != null && applies()) {
            role.answered(droppedBytes);
        }
        droppedBytes = 0;
    }

    /** The rules see only what a muted session would have been sent. */
    @Override
    public Verdict judge(Notice notice, long now) {
        if (notice.severity().mutedAt(level) && applies()) {
            if (dropped == null && watched != null && !conversation.startingUp()) {
                watched.leaked(notice.wireBytes());
            } else if (dropped != null && !ignored() && !pooler.refuses()) {
                return dropped;
            }
        }
        return rules.judge(notice, now);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // The one instance stands for this mute.
    public void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
        droppedBytes += verdict == dropped ? suppressedBytes : 0;
        rules.settled(notice, verdict, suppressedBytes, suppressibleBytes, now);
    }

    @Override
    public String loudestSite() {
        return rules.loudestSite();
    }

    private boolean atServer() {
        return dropped == null && !refused;
    }

    /** A client that sets its own level beats a mute. */
    private boolean applies() {
        return !refused && !conversation.settings().ownLevel();
    }

    private boolean ignored() {
        return watched != null && watched.ignored();
    }
}
