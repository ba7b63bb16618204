package dev.pghush.rules.internal.detail;

import dev.pghush.rules.Example;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one group beyond its counts.
 *
 * @param recent null if there was no room for a notice
 * @param moreCalls whether the site was also reached in ways that are not among {@code calls}
 * @param history its bytes in each of the latest {@link #STEPS} steps, the present one first
 */
public record GroupDetails(@Nullable Recent recent, List<Call> calls, boolean moreCalls, List<Long> history) {
    /** How long a step of the history is. */
    public static final int STEP_SECONDS = 5;

    /** How many steps a history has. */
    public static final int STEPS = 120;

    /**
     * A copy of a notice.
     *
     * @param shortened whether a text was too long. It then ends in a mark.
     * @param time in nanoseconds, on the clock that the notices came with
     */
    public record Recent(Example notice, boolean shortened, int pid, long time) {}

    /**
     * One way in which a site was reached.
     *
     * @param callers the functions that led to it with their lines, the nearest first
     * @param statement the SQL that was probably running, without its literals
     */
    public record Call(List<String> callers, String statement) {}
}
