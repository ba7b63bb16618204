package dev.pghush.rules;

import dev.pghush.core.policy.Severity;
import dev.pghush.rules.match.Match;

/** Asks the server to send the sessions that match nothing below a level. */
public record Mute(String name, Match match, Severity level) {}
