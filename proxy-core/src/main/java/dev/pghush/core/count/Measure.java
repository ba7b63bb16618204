package dev.pghush.core.count;

import java.util.List;
import java.util.function.ToLongFunction;

/** What is counted, the counters that publish it, and the names of the labels that divide it. */
public enum Measure {
    RECEIVED(notices("received", "that the upstream sent"), "severity", "database", "user"),
    FORWARDED(notices("forwarded", "handed to clients, injected ones included"), "severity", "database", "user"),
    SUPPRESSED(notices("suppressed", "that a rule kept from clients"), "rule", "severity", "database", "user"),
    SUPPRESSIBLE(
            notices("suppressible", "that an observing rule would have kept from clients"),
            "rule",
            "severity",
            "database",
            "user"),
    INJECTED(notices("injected", "that the proxy added"), "kind"),
    FUNCTION(
            bytes("function.notices", "Bytes of notices by the function that raised them"),
            "database",
            "function",
            "outcome"),
    UPSTREAM_RECEIVED(bytes("upstream.received", "Bytes from the upstream by kind of message"), "kind"),
    DOWNSTREAM_SENT(bytes("downstream.sent", "Bytes handed to clients")),
    DOWNSTREAM_RECEIVED(bytes("downstream.received", "Bytes from clients")),
    SESSIONS_CLOSED(events("sessions.closed", "Sessions that ended, and connections that were refused"), "reason"),
    SESSIONS_MUTED(events("sessions.muted", "Sessions that were given client_min_messages")),
    CANCELS(events("cancel.requests", "Cancel requests from clients")),
    UPSTREAM_FAILURES(events("upstream.connect.failures", "Sessions that found no working upstream")),
    RULE_MATCHES(events("rule.matches", "Notices that a rule matched"), "rule"),
    RULE_ERRORS(events("rule.errors", "Exceptions inside rules")),
    RULE_UNDECIDED(events("rule.undecided", "Notices that a rule left alone because the steps ran out"), "rule"),
    SITE(
            bytes("site.notices", "Bytes of notices by application and by the line that raised them"),
            "database",
            "application",
            "function",
            "line",
            "outcome"),
    RELOADS(events("config.reloads", "Reloads of the configuration"), "result"),
    MUTE_AVOIDED(
            bytes(
                    "mute.avoided",
                    "An estimate, from a sample, of the bytes of notices that muted sessions were not sent"),
            "mute"),
    MESSAGE_BYTES(
            bytes("upstream.message", "Bytes from the upstream by application and by what they are for"),
            "database",
            "application",
            "part"),
    ERRORS(events("errors", "Errors that the upstream sent"), "database", "sqlstate"),
    STATEMENT(
            List.of(
                    events("statement.calls", "Calls of the largest statements").get(0),
                    bytes("statement", "Bytes from the upstream for the largest statements")
                            .get(0)),
            "database",
            "statement_id");

    /**
     * One of a count's two numbers, as it is published.
     *
     * @param name in Micrometer's style: {@code pghush.rule.matches} is Prometheus's {@code pghush_rule_matches_total}
     */
    public record Counter(String name, String description, ToLongFunction<Count> value) {}

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<Counter> counters;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> labels;

    Measure(List<Counter> counters, String... labels) {
        this.counters = counters;
        this.labels = List.of(labels);
    }

    /** The counters that publish its events, its bytes, or both. */
    public List<Counter> counters() {
        return counters;
    }

    /** The names of the labels. */
    public List<String> labels() {
        return labels;
    }

    private static List<Counter> notices(String name, String which) {
        return List.of(
                events("notices." + name, "Notices " + which).get(0),
                bytes("notices." + name, "Wire bytes of the notices " + which).get(0));
    }

    private static List<Counter> events(String name, String description) {
        return List.of(new Counter("pghush." + name, description, Count::events));
    }

    private static List<Counter> bytes(String name, String description) {
        return List.of(new Counter("pghush." + name + ".bytes", description, Count::bytes));
    }
}
