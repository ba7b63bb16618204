package dev.pghush.rules.limit;

import dev.pghush.rules.match.Subject;

/** One session's way into a rule's action. */
public interface Gate {
    /** Whether the notice gets through, at {@code now} nanoseconds on a monotonic clock. */
    boolean admit(Subject subject, long now);
}
