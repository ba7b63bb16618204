package dev.pghush.server.admin;

import dev.pghush.server.api.Fleet;
import dev.pghush.server.api.Snapshot;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets all requests that wait for snapshots share one gathering, so that many readers take no more memory than one. A
 * request that comes during a gathering waits for the next, and so gets nothing older than itself.
 */
final class Gathering {
    private final Function<Set<Snapshot.Part>, CompletableFuture<Fleet>> gather;

    private boolean running;
    private Set<Snapshot.Part> wanted = EnumSet.noneOf(Snapshot.Part.class);
    private @Nullable CompletableFuture<Fleet> next;

    Gathering(Function<Set<Snapshot.Part>, CompletableFuture<Fleet>> gather) {
        this.gather = gather;
    }

    /** Snapshots with at least these parts. */
    synchronized CompletableFuture<Fleet> request(Set<Snapshot.Part> parts) {
        CompletableFuture<Fleet> result = next != null ? next : new CompletableFuture<>();
        next = result;
        wanted.addAll(parts);
        if (!running) {
            beginNext();
        }
        return result;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to those who wait.
    private synchronized void beginNext() {
        CompletableFuture<Fleet> result = next;
        Set<Snapshot.Part> parts = wanted;
        next = null;
        wanted = EnumSet.noneOf(Snapshot.Part.class);
        running = result != null;
        if (result != null) {
            CompletableFuture.completedFuture(parts).thenCompose(gather).whenComplete((fleet, failure) -> {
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
