package dev.pghush.core.internal.traffic;

import dev.pghush.core.internal.tally.HeavyHitters;
import dev.pghush.core.policy.SessionIdentity;

/** The running counts of a {@link NamedRow}. */
final class NamedTally extends HeavyHitters.Tally {
    static final int HEAP_BYTES = 512;

    long count;

    /** The start-ups that turned out to be another application's. A tally's own bytes cannot fall. */
    long movedBytes;

    private final SessionIdentity who;
    private final String name;

    NamedTally(SessionIdentity who, String name) {
        this.who = who;
        this.name = name;
    }

    NamedRow row() {
        return new NamedRow(who.route(), who.user(), who.database(), name, count, bytes() - movedBytes, errorBytes());
    }
}
