package dev.pghush.core.internal.session;

import dev.pghush.core.internal.Trimmed;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.protocol.NoticeView;
import org.jspecify.annotations.Nullable;

/** What became of one notice. A loop fills one instance again and again, so an observer must not keep it. */
final class Outcome {
    /** Hears of each notice of a session once, when its last byte has arrived. */
    interface Observer {
        void settled(Outcome outcome);
    }

    final NoticeView notice;
    Verdict verdict = Verdict.PASS;

    /** Set if it passed with trims, enforced or observed. */
    @Nullable
    Trimmed trimmed;

    /** The bytes that the client did not get. */
    int suppressedBytes;

    /** The bytes that the client would not have got but for observe mode. */
    int suppressibleBytes;

    long now;

    Outcome(NoticeView notice) {
        this.notice = notice;
    }

    /** Turns to the notice that the view now shows. */
    Outcome of(Verdict given, @Nullable Trimmed cut, long time) {
        verdict = given;
        trimmed = cut;
        now = time;
        suppressedBytes = given.suppression() != null ? notice.wireBytes() : cut == null ? 0 : cut.saved(false);
        suppressibleBytes = given.suppressibleBy() != null ? notice.wireBytes() : cut == null ? 0 : cut.saved(true);
        return this;
    }
}
