package dev.pghush.core.internal.mute;

import java.util.Optional;

/** A session's policy whose mutes can have a sample. */
public interface Sampling {
    /** The session's part in the sample of its mute, if that has one. A muted session asks once. */
    Optional<SampleRole> joinSample();
}
