package dev.pghush.lab.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.stream.Stream;

/** A client of a proxy's admin routes. */
public record Admin(int port) {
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

    /** The sum of the series of a metric that have all of some labels, such as {@code rule="r"}. */
    public long metric(String name, String... labels) throws IOException {
        return sum(get("/metrics"), name, labels);
    }

    /** Whether received + injected = forwarded + suppressed, in bytes. */
    public boolean balanced() throws IOException {
        String scrape = get("/metrics");
        return sum(scrape, "pghush_notices_received_bytes_total") + sum(scrape, "pghush_notices_injected_bytes_total")
                == sum(scrape, "pghush_notices_forwarded_bytes_total")
                        + sum(scrape, "pghush_notices_suppressed_bytes_total");
    }

    private static long sum(String scrape, String name, String... labels) {
        return scrape.lines()
                .filter(line -> (line.startsWith(name + "{") || line.startsWith(name + " "))
                        && Stream.of(labels).allMatch(line::contains))
                .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }
}
