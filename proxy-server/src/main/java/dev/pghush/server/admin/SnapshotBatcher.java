package dev.pghush.server.admin;

import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.SnapshotRequest;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Lets all requests that wait for snapshots share one gathering, so that many readers take no more memory than one. A
 * request that comes during a gathering waits for the next, and so gets nothing older than itself.
 */
final class SnapshotBatcher {
    private final Function<SnapshotRequest, CompletableFuture<Fleet>> gather;

    private boolean running;
    private SnapshotRequest wanted = SnapshotRequest.of();
    private @Nullable CompletableFuture<Fleet> next;

    SnapshotBatcher(Function<SnapshotRequest, CompletableFuture<Fleet>> gather) {
        this.gather = gather;
    }

    /** Snapshots with at least what is asked. */
    synchronized CompletableFuture<Fleet> request(SnapshotRequest request) {
        CompletableFuture<Fleet> result = next != null ? next : new CompletableFuture<>();
        next = result;
        wanted = wanted.plus(request);
        if (!running) {
            beginNext();
        }
        return result;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes to those who wait.
    private synchronized void beginNext() {
        CompletableFuture<Fleet> result = next;
        SnapshotRequest request = wanted;
        next = null;
        wanted = SnapshotRequest.of();
        running = result != null;
        if (result != null) {
            CompletableFuture.completedFuture(request).thenCompose(gather).whenComplete((fleet, failure) -> {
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
