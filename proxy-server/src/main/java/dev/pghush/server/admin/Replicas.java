package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.api.Fleet;
import dev.pghush.server.api.Question;
import dev.pghush.server.api.Snapshot;
import dev.pghush.server.api.TailEvent;
import dev.pghush.server.fleet.AdminClient;
import dev.pghush.server.fleet.Tails;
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

    final Local local;
    private final AdminClient client;
    private final Gathering own;
    private final Gathering all;

    /** {@code executor} is the admin port's thread. */
    Replicas(Local local, Supplier<@Nullable String> token, Executor executor) {
        this.local = local;
        client = new AdminClient(token, PEER_TIMEOUT);
        // Peers ask each other at the same time, so what a peer asks for must never wait for the peers.
        own = new Gathering(question -> local.snapshot(question, executor).thenApply(Fleet::of));
        all = new Gathering(
                question -> askPeers(question).thenCombineAsync(own.request(question), Fleet::plus, executor));
    }

    /** The snapshots of all replicas, or of this one alone. */
    CompletableFuture<Fleet> gather(Question question, boolean withPeers) {
        return (withPeers && !local.peers().isEmpty() ? all : own).request(question);
    }

    /** The tails of the peers, with no stream yet. */
    Tails tails(@Nullable String rule, Set<String> sites, Consumer<TailEvent> listener) {
        return new Tails(
                client,
                onlyThePeer() + naming(sites) + (rule == null ? "" : "&rule=" + URLEncoder.encode(rule, UTF_8)),
                listener);
    }

    private CompletableFuture<Fleet> askPeers(Question question) {
        Set<Snapshot.Part> parts = question.parts();
        IntUnaryOperator rows =
                peers -> HeapShares.fit(HeapShares.PEERS / peers / Math.max(1, parts.size()), ROW_BYTES, MAX_ROWS);
        String names = parts.stream().map(Words::of).collect(joining(","));
        return client.snapshots(
                local.peers(),
                peers -> onlyThePeer() + "&parts=" + names + "&rows=" + rows.applyAsInt(peers)
                        + naming(question.sites()),
                peers -> (64L * (1 + question.sites().size()) + (long) rows.applyAsInt(peers) * parts.size())
                        * LONGEST_ROW_BYTES);
    }

    private static String naming(Set<String> sites) {
        return sites.stream().map(id -> "&site=" + id).collect(joining());
    }

    private String onlyThePeer() {
        return "peers=false&asker=" + local.id();
    }
}
