package dev.pghush.core.policy;

import java.util.Optional;

/** Decides the fate of notices. One instance serves all threads. */
public interface NoticePolicy {
    /** Starts to judge a session. It is called on the thread that will make all of that session's calls. */
    SessionPolicy open(SessionView session);

    /** The {@code client_min_messages} to ask the server for on behalf of a new session, if any. */
    default Optional<Severity> mute(SessionIdentity identity) {
        return Optional.empty();
    }

    /** Whether a session may have all its notices, and no mute, by setting {@code pghush.mode} to {@code observe}. */
    default boolean sessionOverride() {
        return false;
    }

    /** An upper estimate of the heap that this policy keeps for one session under the rules in force, in bytes. */
    default int sessionBytes() {
        return 0;
    }
}
