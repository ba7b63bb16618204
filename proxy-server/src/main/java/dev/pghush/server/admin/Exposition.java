package dev.pghush.server.admin;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Measure;
import dev.pghush.core.count.Series;
import dev.pghush.rules.internal.text.Printable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The books at one moment in Prometheus's text format. A meter of Micrometer's takes kilobytes for each series, and its
 * scrape is one string. This keeps two numbers for each, and writes a line only when it is asked for.
 */
final class Exposition {
    private static final int ROW_BYTES = 64;

    /** A series of a route. {@code route} is empty for no such label. */
    record Key(String route, Series series) {}

    private record Row(Key key, long events, long bytes) {}

    private record Family(String name, String help, ToLongFunction<Row> value) {}

    private final Map<Measure, List<Row>> rows;

    Exposition(Map<Key, Count> totals) {
        rows = totals.entrySet().stream()
                .map(total -> new Row(
                        total.getKey(),
                        total.getValue().events(),
                        total.getValue().bytes()))
                .collect(groupingBy(row -> row.key.series.measure()));
    }

    /** The gauges of some routes. */
    static String gauges(List<RouteFigures> routes) {
        return gauge(
                        "pghush_sessions_active",
                        "Open sessions",
                        routes.stream().map(route -> labels(route.label(), Map.of()) + " " + (double) route.sessions()))
                + gauge(
                        "pghush_certificate_expiry_timestamp_seconds",
                        "When the proxy's certificate expires",
                        routes.stream()
                                .flatMap(route -> route.expiries().entrySet().stream()
                                        .map(side -> labels(route.label(), Map.of("side", side.getKey())) + " "
                                                + side.getValue().doubleValue())));
    }

    /** About how much heap it takes. */
    long heldBytes() {
        return ROW_BYTES * rows.values().stream().mapToLong(List::size).sum();
    }

    /** The text, a line or two at a time. */
    Stream<String> lines() {
        // Read through an iterator, flatMap would make all the lines of a family at once.
        Stream<String> all = Stream.empty();
        for (Measure measure : Measure.values()) {
            List<Row> ofMeasure = rows.get(measure);
            if (ofMeasure != null) {
                for (Family family : families(measure)) {
                    all = Stream.concat(all, lines(family, ofMeasure));
                }
            }
        }
        return all;
    }

    private static String gauge(String name, String help, Stream<String> samples) {
        String lines = samples.map(sample -> name + sample + "\n").collect(joining());
        return lines.isEmpty() ? "" : head(name, help, "gauge") + lines;
    }

    private static String head(String name, String help, String type) {
        return "# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n";
    }

    private static Stream<String> lines(Family family, List<Row> rows) {
        String name = "pghush_" + family.name + "_total";
        return Stream.concat(
                Stream.of(head(name, family.help, "counter")),
                rows.stream().map(row -> name + labels(row.key) + " " + (double) family.value.applyAsLong(row) + "\n"));
    }

    private static String labels(Key key) {
        return labels(
                key.route, key.series.measure().labels().stream().collect(toMap(label -> label, key.series::label)));
    }

    private static String labels(String route, Map<String, String> others) {
        Map<String, String> all = new TreeMap<>(others);
        if (!route.isEmpty()) {
            all.put("route", route);
        }
        return all.isEmpty()
                ? ""
                : all.entrySet().stream()
                        .map(label -> label.getKey() + "=\"" + escaped(label.getValue()) + '"')
                        .collect(joining(",", "{", "}"));
    }

    private static String escaped(String value) {
        return Printable.of(value).replace("\\", "\\\\").replace("\"", "\\\"");
    }

    private static List<Family> families(Measure measure) {
        return switch (measure) {
            case RECEIVED -> notices("received", "that the upstream sent");
            case FORWARDED -> notices("forwarded", "handed to clients, injected ones included");
            case SUPPRESSED -> notices("suppressed", "that a rule kept from clients");
            case SUPPRESSIBLE -> notices("suppressible", "that an observing rule would have kept from clients");
            case INJECTED -> notices("injected", "that the proxy added");
            case FUNCTION -> bytes("function_notices", "Bytes of notices by the function that raised them");
            case SITE -> bytes("site_notices", "Bytes of notices by application and by the line that raised them");
            case MUTE_AVOIDED ->
                bytes(
                        "mute_avoided",
                        "An estimate, from a sample, of the bytes of notices that muted sessions were not sent");
            case RELOADS -> events("config_reloads", "Reloads of the configuration");
            case UPSTREAM_RECEIVED -> bytes("upstream_received", "Bytes from the upstream by kind of message");
            case DOWNSTREAM_SENT -> bytes("downstream_sent", "Bytes handed to clients");
            case DOWNSTREAM_RECEIVED -> bytes("downstream_received", "Bytes from clients");
            case SESSIONS_CLOSED -> events("sessions_closed", "Sessions that ended, and connections that were refused");
            case SESSIONS_MUTED -> events("sessions_muted", "Sessions that were given client_min_messages");
            case CANCELS -> events("cancel_requests", "Cancel requests from clients");
            case UPSTREAM_FAILURES -> events("upstream_connect_failures", "Sessions that found no working upstream");
            case RULE_MATCHES -> events("rule_matches", "Notices that a rule matched");
            case RULE_ERRORS -> events("rule_errors", "Exceptions inside rules");
            case RULE_UNDECIDED -> events("rule_undecided", "Notices that a rule left alone because the steps ran out");
        };
    }

    private static List<Family> notices(String name, String which) {
        return List.of(
                new Family("notices_" + name, "Notices " + which, Row::events),
                new Family("notices_" + name + "_bytes", "Wire bytes of the notices " + which, Row::bytes));
    }

    private static List<Family> events(String name, String help) {
        return List.of(new Family(name, help, Row::events));
    }

    private static List<Family> bytes(String name, String help) {
        return List.of(new Family(name + "_bytes", help, Row::bytes));
    }
}
