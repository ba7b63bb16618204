package dev.pghush.core.policy;

import java.util.Set;

/**
 * What a rule cuts from a notice that passes.
 *
 * @param rule the rule that is charged
 * @param strip the parts to remove
 * @param truncate the most bytes that a text field keeps
 * @param observed whether the cut is only counted
 */
public record Trim(String rule, Set<Part> strip, int truncate, boolean observed) {
    /** The parts of a notice that no client needs in order to read it. */
    public enum Part {
        CONTEXT,
        DETAIL,
        HINT,
        LOCATION
    }
}
