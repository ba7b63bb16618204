package dev.pghush.rules.internal.engine;

import dev.pghush.rules.limit.Action;
import dev.pghush.rules.limit.Gate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The state of a rule's action. It outlives reloads that leave the rule's name, match and action alone.
 *
 * @param id what a session files its own gate under
 * @param shared the one gate of all sessions, or null if each needs its own from {@code gates}
 */
record Limiter(int id, Supplier<Gate> gates, @Nullable Gate shared) {
    static Limiter start(int id, Action action, int keys) {
        Supplier<Gate> gates = action.start(keys);
        return new Limiter(id, gates, action.perSession() ? null : gates.get());
    }
}
