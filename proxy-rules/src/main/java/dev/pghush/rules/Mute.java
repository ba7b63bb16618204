package dev.pghush.rules;

import dev.pghush.core.policy.Severity;
import dev.pghush.rules.match.Match;

/**
 * Asks the server to send the sessions that match nothing below a level.
 *
 * @param sample one session in so many is muted by the proxy instead, which counts what it drops; 0 for none
 */
public record Mute(String name, Match match, Severity level, int sample) {
    /** A mute with no sample. */
    public Mute(String name, Match match, Severity level) {
        this(name, match, level, 0);
    }
}
