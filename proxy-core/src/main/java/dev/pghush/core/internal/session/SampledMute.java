package dev.pghush.core.internal.session;

import dev.pghush.core.internal.conversation.SessionSettings;
import dev.pghush.core.internal.mute.SampleRole;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import java.util.List;

/**
 * A mute that still counts. A session in the sample is not muted at the server, so this does the server's part: it drops
 * what is below the level, without a word. Either kind of session reports its requests, from which the rest is estimated.
 */
final class SampledMute {

    private final SampleRole role;
    private final Severity level;
    private final Verdict dropped;

    /** A client that sets its own level beats a mute, so it must beat this too. */
    private final SessionSettings settings;

    private long droppedBytes;

    SampledMute(SampleRole role, Severity level, SessionSettings settings) {
        this.role = role;
        this.settings = settings;
        this.level = level;
        dropped = new Verdict(new Suppression(role.mute(), false, 0, 0), null, List.of());
    }

    /** The policy of a session under this mute. The rules see only what a muted session would have been sent. */
    SessionPolicy before(SessionPolicy rules) {
        return !role.sampled()
                ? rules
                : new SessionPolicy() {
                    @Override
                    public Verdict judge(Notice notice, long now) {

                        return !settings.ownLevel() && notice.severity().mutedAt(level)
                                ? dropped
                                : rules.judge(notice, now);
                    }

                    @Override
                    @SuppressWarnings("ReferenceEquality") // The one instance stands for this mute.
                    public void settled(
                            Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now) {
                        droppedBytes += verdict == dropped ? suppressedBytes : 0;
                        rules.settled(notice, verdict, suppressedBytes, suppressibleBytes, now);
                    }

                    @Override
                    public String loudestSite() {
                        return rules.loudestSite();
                    }
                };
    }

    /** The server has answered a request, and is about to say that it is ready for the next. */
    void answered() {
        if (!settings.ownLevel()) {
            role.answered(droppedBytes);
        }
        droppedBytes = 0;
    }
}
