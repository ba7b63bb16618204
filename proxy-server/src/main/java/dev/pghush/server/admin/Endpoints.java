package dev.pghush.server.admin;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.server.report.Breakdown;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Offenders;
import dev.pghush.server.report.Search;
import dev.pghush.server.report.SiteReport;
import dev.pghush.server.report.Snapshot.Part;
import dev.pghush.server.report.SnapshotRequest;
import dev.pghush.server.report.StatementSearch;
import dev.pghush.server.report.Statements;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What each path answers. Scrapes and reports each have a thread, so neither waits for the other, and a probe for neither. */
final class Endpoints {
    /** What a path needs of each replica, and what it makes of that. */
    private record Query(SnapshotRequest needs, Function<Fleet, Reply> reply) {
        static Query json(SnapshotRequest needs, Function<Fleet, Record> answer) {
            return new Query(needs, answer.andThen(Reply::json));
        }
    }

    final Replicas replicas;
    private final Metrics metrics;
    private final Worker reports = new Worker("pghush-reports");
    private final Worker scrapes = new Worker("pghush-scrapes");

    Endpoints(Metrics metrics, LocalReplica local, Access access) {
        this.metrics = metrics;
        replicas = new Replicas(local, access.token(), reports);
    }

    /**
     * The reply to a request that the access rule has let through, for any path but the tail's.
     *
     * @param scraper who asks, if it is a Prometheus
     * @param wanted whether the one who asks is still there
     * @throws Parameters.Bad with a sentence for the one who asks
     */
    CompletableFuture<Reply> reply(Parameters asked, @Nullable String scraper, BooleanSupplier wanted)
            throws IOException {
        String path = asked.uri().path();
        if (path.equals("/livez")) {
            return alive(replicas.local.ping());
        } else if (path.equals("/readyz")) {
            return completedFuture(probe(replicas.local.ready(), "shutting down"));
        } else if (path.equals("/metrics")) {
            return scrapes.reply(() -> completedFuture(metrics), wanted, all -> all.scrape(scraper, scrapes));
        }
        Query query = query(asked);
        if (query != null) {
            return reports.reply(() -> replicas.gather(query.needs, asked.withPeers()), wanted, query.reply);
        }
        return completedFuture(
                Page.file(path)
                        .orElseGet(
                                () -> Reply.text(
                                        HttpResponseStatus.NOT_FOUND,
                                        "No such route. There are /, /metrics, /livez, /readyz, /api/statements, /api/offenders, /api/source, /api/sessions, /api/floods and /api/tail.")));
    }

    static CompletableFuture<Reply> alive(CompletableFuture<Void> ping) {
        return ping.orTimeout(LocalReplica.STUCK_SECONDS, SECONDS)
                .handle((done, stuck) -> probe(
                        stuck == null, "an event loop has not answered for " + LocalReplica.STUCK_SECONDS + " s"));
    }

    private static @Nullable Query query(Parameters asked) {
        return switch (asked.uri().path()) {
            case "/api/offenders" -> {
                Search search = asked.search();
                yield Query.json(SnapshotRequest.of(Part.OFFENDERS), fleet -> Offenders.of(fleet, search));
            }
            case "/api/statements" -> {
                StatementSearch search = asked.statementSearch();
                yield Query.json(
                        SnapshotRequest.of(Part.STATEMENTS, Part.OFFENDERS),
                        fleet -> Statements.of(new Breakdown(fleet), search));
            }
            case "/api/source" -> source(asked);
            case "/api/sessions" -> {
                int limit = asked.limit(Search.MAX_LIMIT);
                yield Query.json(SnapshotRequest.of(Part.SESSIONS), fleet -> fleet.sessions(limit));
            }
            case "/api/floods" -> Query.json(SnapshotRequest.of(Part.FLOODS), Fleet::floods);
            case "/api/overview" -> Query.json(SnapshotRequest.of(Part.CONFIGURATION), Fleet::overview);
            case "/api/snapshot" -> {
                SnapshotRequest request = asked.request();
                int rows = asked.rows();
                yield Query.json(request, fleet -> fleet.only(request, rows));
            }
            default -> null;
        };
    }

    private static Query source(Parameters asked) {
        String site = asked.site().orElseThrow(() -> new Parameters.Bad("Give site, the site_id of an offender."));
        Map<Search.Filter, String> whose = asked.filters(Search.Filter.class);
        return new Query(
                new SnapshotRequest(Set.of(Part.OFFENDERS, Part.CONFIGURATION), Set.of(site)),
                fleet -> SiteReport.of(fleet, site, whose)
                        .map(Reply::json)
                        .orElseGet(
                                () -> Reply.text(
                                        HttpResponseStatus.NOT_FOUND,
                                        "This site is not known. It has sent nothing that is counted here, or larger ones have taken its place.")));
    }

    private static Reply probe(boolean healthy, String otherwise) {
        return healthy
                ? Reply.text(HttpResponseStatus.OK, "ok")
                : Reply.text(HttpResponseStatus.SERVICE_UNAVAILABLE, otherwise);
    }
}
