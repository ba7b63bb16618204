package dev.pghush.server.admin;

import dev.pghush.core.transport.Address;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.SnapshotRequest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** What the admin port needs of the proxy that it belongs to. */
public interface LocalReplica {
    /** After this long without an answer, an event loop counts as stuck. */
    int STUCK_SECONDS = 2;

    /** What tells this process from every other. */
    String id();

    /** Its host and admin port. */
    String name();

    /** Its snapshot. The work is done on {@code executor}, and no thread waits for an event loop. */
    CompletableFuture<Snapshot> snapshot(SnapshotRequest request, Executor executor);

    /** The admin addresses of its replicas, which may include its own. */
    List<Address.Tcp> peers();

    /** Whether it wants new sessions. */
    boolean ready();

    /** Completes once every event loop has shown a sign of life. */
    CompletableFuture<Void> ping();
}
