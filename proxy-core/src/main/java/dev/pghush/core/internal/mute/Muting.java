package dev.pghush.core.internal.mute;

import java.util.Optional;

/** A session's policy that follows what becomes of its mutes. */
public interface Muting {
    /** What is known of a pooler at the session's upstream. */
    Pooler pooler();

    /** The mute that fits the session. */
    Optional<WatchedMute> mute();
}
