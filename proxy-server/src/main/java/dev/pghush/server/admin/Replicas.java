package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.SnapshotRequest;
import dev.pghush.server.report.TailEvent;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** This replica and its peers, as the API's answers see them. */
final class Replicas {
    private static final Duration PEER_TIMEOUT = Duration.ofSeconds(2);

    /** The heap that a row of a snapshot usually takes, and the longest text that one can have. */
    private static final int ROW_BYTES = 1024;

    private static final int LONGEST_ROW_BYTES = 3 * ROW_BYTES;
    private static final int MAX_ROWS = 10_000;

    final LocalReplica local;
    private final AdminClient client;
    private final SnapshotBatcher own;
    private final SnapshotBatcher all;

    /** {@code executor} makes the snapshots and merges them. */
    Replicas(LocalReplica local, Supplier<@Nullable String> token, Executor executor) {
        this.local = local;
        client = new AdminClient(token, PEER_TIMEOUT);
        // Peers ask each other at the same time, so what a peer asks for must never wait for the peers.
        own = new SnapshotBatcher(request -> local.snapshot(request, executor).thenApply(Fleet::of));
        all = new SnapshotBatcher(
                request -> askPeers(request).thenCombineAsync(own.request(request), Fleet::plus, executor));
    }

    /** The snapshots of all replicas, or of this one alone. */
    CompletableFuture<Fleet> gather(SnapshotRequest request, boolean withPeers) {
        return (withPeers && !local.peers().isEmpty() ? all : own).request(request);
    }

    /** The tails of the peers, with no stream yet. */
    Tails tails(@Nullable String rule, Set<String> sites, Consumer<TailEvent> listener) {
        return new Tails(
                client,
                onlyThePeer() + naming(sites) + (rule == null ? "" : "&rule=" + URLEncoder.encode(rule, UTF_8)),
                listener);
    }

    private CompletableFuture<Fleet> askPeers(SnapshotRequest request) {
        Set<Snapshot.Part> parts = request.parts();
        IntUnaryOperator rows =
                peers -> HeapShares.fit(HeapShares.PEERS / peers / Math.max(1, parts.size()), ROW_BYTES, MAX_ROWS);
        String names = parts.stream().map(Words::of).collect(joining(","));
        return client.snapshots(
                local.peers(),
                peers ->
                        onlyThePeer() + "&parts=" + names + "&rows=" + rows.applyAsInt(peers) + naming(request.sites()),
                peers -> (64L * (1 + request.sites().size()) + (long) rows.applyAsInt(peers) * parts.size())
                        * LONGEST_ROW_BYTES);
    }

    private static String naming(Set<String> sites) {
        return sites.stream().map(id -> "&site=" + id).collect(joining());
    }

    private String onlyThePeer() {
        return "peers=false&asker=" + local.id();
    }
}
