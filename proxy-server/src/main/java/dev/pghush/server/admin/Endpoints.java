package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Search;
import dev.pghush.server.report.SiteReport;
import dev.pghush.server.report.Snapshot.Part;
import dev.pghush.server.report.SnapshotRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What each path answers. */
final class Endpoints {

    private final Metrics metrics;
    private final Replicas replicas;
    private final Executor executor;

    /** {@code executor} is the admin port's thread. */
    Endpoints(Metrics metrics, Replicas replicas, Executor executor) {
        this.metrics = metrics;
        this.replicas = replicas;
        this.executor = executor;
    }

    /**
     * The reply to a request that the access rule has let through, for any path but the tail's.
     *
     * @param scraper who asks, if it is a Prometheus
     * @throws Parameters.Bad with a sentence for the one who asks
     */
    CompletableFuture<Reply> reply(Parameters asked, @Nullable String scraper) throws IOException {
        return switch (asked.uri().path()) {
            case "/livez" -> alive(replicas.local.ping());
            case "/api/offenders" -> {
                Search search = asked.search();
                yield json(asked, SnapshotRequest.of(Part.OFFENDERS), fleet -> Offenders.of(fleet, search));
            }
            case "/api/source" -> source(asked);
            case "/api/sessions" -> {
                int limit = asked.limit(Search.MAX_LIMIT);
                yield json(asked, SnapshotRequest.of(Part.SESSIONS), fleet -> fleet.sessions(limit));
            }
            case "/api/floods" -> json(asked, SnapshotRequest.of(Part.FLOODS), Fleet::floods);
            case "/api/overview" -> json(asked, SnapshotRequest.of(Part.CONFIGURATION), Fleet::overview);
            case "/api/snapshot" -> {
                SnapshotRequest request = asked.request();
                int rows = asked.rows();
                yield json(asked, request, fleet -> fleet.only(request, rows));
            }
            default -> CompletableFuture.completedFuture(atOnce(asked.uri().path(), scraper));
        };
    }

    static CompletableFuture<Reply> alive(CompletableFuture<Void> ping) {
        return ping.orTimeout(LocalReplica.STUCK_SECONDS, SECONDS)
                .handle((done, stuck) -> probe(
                        stuck == null, "an event loop has not answered for " + LocalReplica.STUCK_SECONDS + " s"));
    }

    private Reply atOnce(String path, @Nullable String scraper) throws IOException {
        return switch (path) {
            case "/readyz" -> probe(replicas.local.ready(), "shutting down");
            case "/metrics" -> Reply.streamed("text/plain; version=0.0.4; charset=utf-8", metrics.scrape(scraper));
            default ->
                Page.file(path)
                        .orElseGet(
                                () -> Reply.text(
                                        HttpResponseStatus.NOT_FOUND,
                                        "No such route. There are /, /metrics, /livez, /readyz, /api/offenders, /api/source, /api/sessions, /api/floods and /api/tail."));
        };
    }

    private CompletableFuture<Reply> source(Parameters asked) {
        String site = asked.site().orElseThrow(() -> new Parameters.Bad("Give site, the site_id of an offender."));
        SnapshotRequest request = new SnapshotRequest(Set.of(Part.OFFENDERS, Part.CONFIGURATION), Set.of(site));
        return gathered(
                asked,
                request,
                fleet -> SiteReport.of(fleet, site)
                        .map(Reply::json)
                        .orElseGet(
                                () -> Reply.text(
                                        HttpResponseStatus.NOT_FOUND,
                                        "This source is not known. It has sent nothing since the start, or larger ones have taken its place.")));
    }

    private CompletableFuture<Reply> json(Parameters asked, SnapshotRequest request, Function<Fleet, Record> answer) {
        return gathered(asked, request, answer.andThen(Reply::json));
    }

    private CompletableFuture<Reply> gathered(Parameters asked, SnapshotRequest request, Function<Fleet, Reply> reply) {
        return replicas.gather(request, asked.withPeers()).thenApplyAsync(reply, executor);
    }

    private static Reply probe(boolean healthy, String otherwise) {
        return healthy
                ? Reply.text(HttpResponseStatus.OK, "ok")
                : Reply.text(HttpResponseStatus.SERVICE_UNAVAILABLE, otherwise);
    }
}
