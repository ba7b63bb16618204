package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.rules.attribution.Tail;
import dev.pghush.server.metrics.Metrics;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * What each path answers.
 *
 * @param ready whether the proxy wants new sessions
 * @param ping completes once every event loop has shown a sign of life
 */
public record Routes(
        Metrics metrics,
        Report report,
        Tail tail,
        Access access,
        BooleanSupplier ready,
        Supplier<CompletableFuture<Void>> ping) {
    private static final int STUCK_SECONDS = 2;

    /** The reply to a request that the access rule has let through, for any path but the tail's. */
    CompletableFuture<Reply> reply(QueryStringDecoder uri) throws IOException {
        if (uri.path().equals("/livez")) {
            return ping.get()
                    .orTimeout(STUCK_SECONDS, SECONDS)
                    .handle((done, stuck) ->
                            probe(stuck == null, "an event loop has not answered for " + STUCK_SECONDS + " s"));
        }
        return CompletableFuture.completedFuture(
                switch (uri.path()) {
                    case "/readyz" -> probe(ready.getAsBoolean(), "shutting down");
                    case "/metrics" -> Reply.streamed("text/plain; version=0.0.4; charset=utf-8", metrics.scrape());
                    case "/api/offenders" -> offenders(parameter(uri, "limit").orElse("100"));
                    case "/api/overview" -> Reply.json(report.overview());
                    case "/" -> Reply.resource("index.html", "text/html");
                    case "/page.js" -> Reply.resource("page.js", "text/javascript");
                    case "/page.css" -> Reply.resource("page.css", "text/css");
                    case "/icon.svg" -> Reply.resource("icon.svg", "image/svg+xml");
                    default ->
                        Reply.text(
                                HttpResponseStatus.NOT_FOUND,
                                "No such route. There are /, /metrics, /livez, /readyz, /api/offenders and /api/tail.");
                });
    }

    static Optional<String> parameter(QueryStringDecoder uri, String name) {
        return uri.parameters().getOrDefault(name, List.of()).stream().findFirst();
    }

    private Reply offenders(String limit) {
        return limit.matches("[1-9][0-9]{0,2}|1000")
                ? Reply.json(report.offenders(Integer.parseInt(limit)))
                : Reply.text(HttpResponseStatus.BAD_REQUEST, "limit is a whole number from 1 to 1000.");
    }

    private static Reply probe(boolean healthy, String otherwise) {
        return healthy
                ? Reply.text(HttpResponseStatus.OK, "ok")
                : Reply.text(HttpResponseStatus.SERVICE_UNAVAILABLE, otherwise);
    }
}
