package dev.pghush.core.internal.transport;

import io.netty.util.concurrent.Future;
import java.util.function.Consumer;

/** Chains the steps of a piece of work on one loop. */
final class Steps {
    private Steps() {}

    /** Goes on after a step. If the whole work ends first, the step is cancelled and neither consumer is called. */
    static <T> void then(Future<?> work, Future<T> step, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        work.addListener(ended -> step.cancel(false));
        step.addListener(done -> {
            if (work.isDone()) {
                return;
            }
            if (step.isSuccess()) {
                onSuccess.accept(step.getNow());
            } else {
                onFailure.accept(step.cause());
            }
        });
    }
}
