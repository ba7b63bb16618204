package dev.pghush.rules;

import dev.pghush.rules.internal.engine.Explainer;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * What the engine does with a notice, and why.
 *
 * @param rule the rule that decides, if any
 * @param steps what each rule up to that one makes of the notice
 */
public record Explanation(Outcome outcome, @Nullable String rule, List<Step> steps) {
    /** The fate of a notice. */
    public enum Outcome {
        PASS,
        SUPPRESS
    }

    /** One rule's part. */
    public record Step(String rule, String finding) {}

    /**
     * Runs the engine, as if the set's mode were {@code enforce}.
     *
     * @param nth which of a burst of equal notices, all at one instant, to explain
     */
    public static Explanation of(RuleSet set, Example example, int nth) {
        return Explainer.explain(set, example, OptionalLong.empty(), nth);
    }
}
