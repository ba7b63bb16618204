package dev.pghush.core.policy;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a notice. A policy makes its usual verdicts once and hands them out again.
 *
 * @param suppression set if the notice does not reach the client
 * @param suppressibleBy the first observing rule that would have suppressed it
 * @param trims what to cut from it if it passes, in order
 */
public record Verdict(
        @Nullable Suppression suppression, @Nullable String suppressibleBy, List<Trim> trims) {
    /** The notice passes unchanged. */
    public static final Verdict PASS = new Verdict(null, null, List.of());

    /** The rule that suppresses the notice, or else the one that would have, or null. */
    public @Nullable String rule() {
        return suppression != null ? suppression.rule() : suppressibleBy;
    }

    /** This verdict with a later rule's added. */
    public Verdict and(Verdict later) {
        if (plain()) {
            return later;
        }
        if (later.plain()) {
            return this;
        }
        return new Verdict(
                suppression != null ? suppression : later.suppression,
                suppressibleBy != null ? suppressibleBy : later.suppressibleBy,
                Stream.concat(trims.stream(), later.trims.stream()).toList());
    }

    /** This verdict as observe mode gives it: the notice passes unchanged, and what would be cut is counted. */
    public Verdict observed() {
        if (suppression == null && trims.isEmpty()) {
            return this;
        }
        return new Verdict(
                null,
                suppressibleBy == null && suppression != null ? suppression.rule() : suppressibleBy,
                trims.isEmpty()
                        ? trims
                        : trims.stream()
                                .map(trim -> new Trim(trim.rule(), trim.strip(), trim.truncate(), true))
                                .toList());
    }

    private boolean plain() {
        return suppression == null && suppressibleBy == null && trims.isEmpty();
    }
}
