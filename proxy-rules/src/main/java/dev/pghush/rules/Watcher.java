package dev.pghush.rules;

import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Verdict;

/** Sees every notice once its fate is settled. It runs on the session's thread and must never block. */
public interface Watcher {
    /** Starts to watch a session, on that session's thread. */
    SessionWatcher open(SessionView session);

    /** The watcher of one session. */
    interface SessionWatcher {
        /** See {@link dev.pghush.core.policy.SessionPolicy#settled}. */
        void settled(Notice notice, Verdict verdict, int suppressedBytes, int suppressibleBytes, long now);

        /** See {@link dev.pghush.core.policy.SessionPolicy#loudestSite}. */
        default String loudestSite() {
            return "";
        }
    }
}
