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

    /** Whether it cuts anything from what it lets through. */
    boolean trims() {
        return !strip.isEmpty() || truncate != WHOLE;
    }

    /** Whether later rules are not asked about a notice that this one has matched, and has let through or not. */
    boolean endsSearch(boolean admitted) {
        return mode == Mode.ENFORCE && !(admitted && continues);
    }

    /** Whether that holds for every notice that it matches. */
    boolean decides() {
        return endsSearch(!(action instanceof Action.Drop));
    }

    @Override
    public String toString() {
        return name + ": " + action + ", for " + match + (mode == Mode.OBSERVE ? " (observing)" : "");
    }
}
