package dev.pghush.rules;

import dev.pghush.core.policy.Trim;
import dev.pghush.rules.limit.Action;
import dev.pghush.rules.match.Match;
import java.util.Set;

/**
 * One rule.
 *
 * @param continues whether later rules also judge what it lets through
 * @param truncate the most bytes that a text field keeps, or {@link #WHOLE}
 * @param replay how many suppressed notices are delivered ahead of an error
 * @param log whether what it suppresses goes to the proxy's log
 * @param summary whether the client is told what it suppresses
 */
public record Rule(
        String name,
        Match match,
        Action action,
        Mode mode,
        boolean continues,
        boolean includeServerWarnings,
        Set<Trim.Part> strip,
        int truncate,
        int replay,
        boolean log,
        boolean summary) {
    /** For {@code truncate}: no text is shortened. */
    public static final int WHOLE = Integer.MAX_VALUE;

    /** Whether no later rule is ever asked about a notice that this one matches. */
    boolean decides() {
        return mode == Mode.ENFORCE && (!continues || action instanceof Action.Drop);
    }

    @Override
    public String toString() {
        return name + ": " + action + ", for " + match + (mode == Mode.OBSERVE ? " (observing)" : "");
    }
}
