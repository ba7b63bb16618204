package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toSet;

import dev.pghush.rules.syntax.Words;
import dev.pghush.server.api.Fleet;
import dev.pghush.server.api.Offenders;
import dev.pghush.server.api.Snapshot.Part;
import dev.pghush.server.metrics.Metrics;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What each path answers. */
final class Endpoints {
    private static final int STUCK_SECONDS = 2;
    private static final int MAX_LIMIT = 1000;

    /** A parameter has a value that it cannot have. */
    private static final class BadParameter extends RuntimeException {
        private static final long serialVersionUID = 1;

        BadParameter(String sentence) {
            super(sentence);
        }
    }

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
     */
    CompletableFuture<Reply> reply(QueryStringDecoder uri, @Nullable String scraper) throws IOException {
        try {
            return switch (uri.path()) {
                case "/livez" -> alive(replicas.local.ping());
                case "/api/offenders" -> {
                    int limit = count(uri, "limit", 100, MAX_LIMIT);
                    yield json(
                            uri,
                            Set.of(Part.OFFENDERS),
                            fleet -> Offenders.of(fleet, parameter(uri, "q").orElse(""), limit));
                }
                case "/api/sessions" -> {
                    int limit = count(uri, "limit", MAX_LIMIT, MAX_LIMIT);
                    yield json(uri, Set.of(Part.SESSIONS), fleet -> fleet.sessions(limit));
                }
                case "/api/floods" -> json(uri, Set.of(Part.FLOODS), Fleet::floods);
                case "/api/overview" -> json(uri, Set.of(Part.CONFIGURATION), Fleet::overview);
                case "/api/snapshot" -> {
                    Set<Part> parts = parts(uri);
                    int rows = count(uri, "rows", 1_000_000, 1_000_000);
                    yield json(uri, parts, fleet -> fleet.only(parts, rows));
                }
                default -> CompletableFuture.completedFuture(atOnce(uri.path(), scraper));
            };
        } catch (BadParameter e) {
            return CompletableFuture.completedFuture(
                    Reply.text(HttpResponseStatus.BAD_REQUEST, String.valueOf(e.getMessage())));
        }
    }

    static CompletableFuture<Reply> alive(CompletableFuture<Void> ping) {
        return ping.orTimeout(STUCK_SECONDS, SECONDS)
                .handle((done, stuck) ->
                        probe(stuck == null, "an event loop has not answered for " + STUCK_SECONDS + " s"));
    }

    static Optional<String> parameter(QueryStringDecoder uri, String name) {
        return uri.parameters().getOrDefault(name, List.of()).stream().findFirst();
    }

    static boolean withPeers(QueryStringDecoder uri) {
        return !parameter(uri, "peers").equals(Optional.of("false"));
    }

    private Reply atOnce(String path, @Nullable String scraper) throws IOException {
        return switch (path) {
            case "/readyz" -> probe(replicas.local.ready(), "shutting down");
            case "/metrics" -> Reply.streamed("text/plain; version=0.0.4; charset=utf-8", metrics.scrape(scraper));
            case "/" -> Reply.resource("index.html", "text/html");
            case "/page.js" -> Reply.resource("page.js", "text/javascript");
            case "/page.css" -> Reply.resource("page.css", "text/css");
            case "/icon.svg" -> Reply.resource("icon.svg", "image/svg+xml");
            default ->
                Reply.text(
                        HttpResponseStatus.NOT_FOUND,
                        "No such route. There are /, /metrics, /livez, /readyz, /api/offenders, /api/sessions, /api/floods and /api/tail.");
        };
    }

    private CompletableFuture<Reply> json(QueryStringDecoder uri, Set<Part> parts, Function<Fleet, Record> answer) {
        return replicas.gather(parts, withPeers(uri))
                .thenApplyAsync(fleet -> Reply.json(answer.apply(fleet)), executor);
    }

    private static int count(QueryStringDecoder uri, String name, int usual, int most) {
        String text = parameter(uri, name).orElse(String.valueOf(usual));
        if (!text.matches("[1-9][0-9]{0,8}") || Integer.parseInt(text) > most) {
            throw new BadParameter(name + " is a whole number from 1 to " + most + ".");
        }
        return Integer.parseInt(text);
    }

    /** A part that only a later release knows is left out. */
    private static Set<Part> parts(QueryStringDecoder uri) {
        Optional<List<String>> asked = parameter(uri, "parts").map(names -> List.of(names.split(",", -1)));
        return Stream.of(Part.values())
                .filter(part -> asked.isEmpty() || asked.get().contains(Words.of(part)))
                .collect(toSet());
    }

    private static Reply probe(boolean healthy, String otherwise) {
        return healthy
                ? Reply.text(HttpResponseStatus.OK, "ok")
                : Reply.text(HttpResponseStatus.SERVICE_UNAVAILABLE, otherwise);
    }
}
