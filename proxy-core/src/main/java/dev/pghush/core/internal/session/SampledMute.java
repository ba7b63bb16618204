package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.internal.mute.SampleRole;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionPolicy;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.policy.Verdict;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A mute that still counts. A session in the sample is not muted at the server, so this does the server's part: it drops
 * what is below the level, without a word. Either kind of session reports its requests, from which the rest is estimated.
 */
final class SampledMute {
    private static final String SETTING = "client_min_messages";

    /** What sets the level or gives it back. The server reports neither, so this goes by the client's SQL. */
    private static final Pattern CHANGE = Pattern.compile(
            "(?<back>\\b(?:reset\\s+(?:all\\b|" + SETTING + ")|discard\\s+all\\b|" + SETTING
                    + "\\s*(?:=|to)\\s*default\\b))" + "|(?<local>\\blocal\\s+\"?)?" + SETTING
                    + "(?:\"?\\s*(?:=|to\\b)|'\\s*,)",
            Pattern.CASE_INSENSITIVE);

    private final SampleRole role;
    private final Severity level;
    private final Verdict dropped;
    private boolean ownLevel;
    private boolean ownLevelInTransaction;
    private long droppedBytes;

    SampledMute(SampleRole role, Severity level) {
        this.role = role;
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

                        return !ownLevel
                                        && !ownLevelInTransaction
                                        && notice.severity().mutedAt(level)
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

    /** The client sends some SQL. A client that sets its own level beats a mute, so it must beat this too. */
    void sends(ByteBuf sql, int start, int end) {
        if (ownLevel || ownLevelInTransaction || mentionsSetting(sql, start, end)) {
            for (Matcher change = CHANGE.matcher(sql.toString(start, end - start, ISO_8859_1)); change.find(); ) {
                ownLevelInTransaction = change.group("local") != null;
                ownLevel = ownLevelInTransaction ? ownLevel : change.group("back") == null;
            }
        }
    }

    /** The server is ready for the next request. */
    void answered(boolean inTransaction) {
        if (!ownLevel && !ownLevelInTransaction) {
            role.answered(droppedBytes);
        }
        droppedBytes = 0;
        ownLevelInTransaction &= inTransaction;
    }

    /** Every query is asked this, so it looks only around each underscore. */
    private static boolean mentionsSetting(ByteBuf sql, int start, int end) {
        int ahead = SETTING.indexOf('_');
        for (int next = start; (next = sql.indexOf(next, end, (byte) '_') + 1) > 0; ) {
            if (SqlWord.standsAt(SETTING, next - 1 - ahead, sql, start, end)) {
                return true;
            }
        }
        return false;
    }
}
