package dev.pghush.server.admin;

import dev.pghush.server.api.Fleet;
import dev.pghush.server.api.Question;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets all requests that wait for snapshots share one gathering, so that many readers take no more memory than one. A
 * request that comes during a gathering waits for the next, and so gets nothing older than itself.
 */
final class Gathering {
    private final Function<Question, CompletableFuture<Fleet>> gather;

    private boolean running;
    private Question wanted = Question.of();
    private @Nullable CompletableFuture<Fleet> next;

    Gathering(Function<Question, CompletableFuture<Fleet>> gather) {
        this.gather = gather;
    }

    /** Snapshots with at least what is asked. */
    synchronized CompletableFuture<Fleet> request(Question question) {
        CompletableFuture<Fleet> result = next != null ? next : new CompletableFuture<>();
        next = result;
        wanted = wanted.plus(question);
        if (!running) {
            beginNext();
        }
        return result;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to those who wait.
    private synchronized void beginNext() {
        CompletableFuture<Fleet> result = next;
        Question question = wanted;
        next = null;
        wanted = Question.of();
        running = result != null;
        if (result != null) {
            CompletableFuture.completedFuture(question).thenCompose(gather).whenComplete((fleet, failure) -> {
                if (failure == null) {
                    result.complete(fleet);
                } else {
                    result.completeExceptionally(failure);
                }
                beginNext();
            });
        }
    }
}
