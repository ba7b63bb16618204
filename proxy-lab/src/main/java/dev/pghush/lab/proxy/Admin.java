package dev.pghush.lab.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.server.report.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** A client of a proxy's admin routes. */
public record Admin(int port) {
    private static final String BORN_LATE =
            "pghush_notices_(received|forwarded|suppressed|suppressible)(_bytes)?_total|jvm_gc_pause_seconds_count";

    /** The address as the commands take it. */
    public String address() {
        return "127.0.0.1:" + port;
    }

    /** The address of a route. */
    public String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    /** The body of a route that must answer with 200. */
    public String get(String path) throws IOException {
        try (InputStream in = URI.create(url(path)).toURL().openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    /** The body of a route, as one of the API's records. */
    public <T extends Record> T get(String path, Class<T> type) throws IOException {
        return Json.read(type, get(path));
    }

    /** The sum of the series of a metric that have all of some labels, such as {@code rule="r"}. There must be one. */
    public long metric(String name, String... labels) throws IOException {
        return sum(get("/metrics"), name, labels)
                .orElseThrow(
                        () -> new IllegalStateException("there is no series " + name + " with " + List.of(labels)));
    }

    /** The same for a metric whose series appear with their first event, so that none means 0. */
    public long soFar(String name, String... labels) throws IOException {
        if (!name.matches(BORN_LATE)) {
            throw new IllegalArgumentException(name + " is not a metric that appears with its first event");
        }
        return sum(get("/metrics"), name, labels).orElse(0);
    }

    /** Whether received + injected = forwarded + suppressed, in bytes. */
    public boolean balanced() throws IOException {
        return balanced(get("/metrics"));
    }

    /** The same for a scrape. The notices' series may be missing only if the server has sent no notice. */
    public static boolean balanced(String scrape) {
        ToLongFunction<String> bytes =
                kind -> sum(scrape, "pghush_notices_" + kind + "_bytes_total").orElse(0);
        return bytes.applyAsLong("received")
                        == sum(scrape, "pghush_upstream_received_bytes_total", "kind=\"notice\"")
                                .orElse(0)
                && bytes.applyAsLong("received") + bytes.applyAsLong("injected")
                        == bytes.applyAsLong("forwarded") + bytes.applyAsLong("suppressed");
    }

    private static OptionalLong sum(String scrape, String name, String... labels) {
        return scrape.lines()
                .filter(line -> (line.startsWith(name + "{") || line.startsWith(name + " "))
                        && Stream.of(labels).allMatch(line::contains))
                .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Long::sum);
    }
}
