package dev.pghush.core.internal.mute;

import java.util.Optional;

/** A mute, as its sessions report to it. Any thread may call it. */
public interface WatchedMute {
    /** A new session's part in the sample, if there is one. */
    Optional<SampleRole> joinSample();

    /** A muted session was sent a notice of so many bytes, which the mute should have stopped. */
    void leaked(int bytes);

    /** Whether a pooler has been found to ignore it. */
    boolean ignored();
}
