package dev.pghush.core.count;

import java.util.List;

/** What is counted, and the names of the labels that divide it. */
public enum Measure {
    RECEIVED("severity", "database", "user"),
    FORWARDED("severity", "database", "user"),
    SUPPRESSED("rule", "severity", "database", "user"),
    SUPPRESSIBLE("rule", "severity", "database", "user"),
    INJECTED("kind"),
    FUNCTION("database", "function", "outcome"),
    UPSTREAM_RECEIVED("kind"),
    DOWNSTREAM_SENT,
    DOWNSTREAM_RECEIVED,
    SESSIONS_CLOSED("reason"),
    SESSIONS_MUTED,
    CANCELS,
    UPSTREAM_FAILURES,
    RULE_MATCHES("rule"),
    RULE_ERRORS,
    RULE_UNDECIDED("rule"),
    SITE("database", "application", "function", "line", "outcome"),
    RELOADS("result"),
    MUTE_AVOIDED("mute");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> labels;

    Measure(String... labels) {
        this.labels = List.of(labels);
    }

    /** The names of the labels. */
    public List<String> labels() {
        return labels;
    }
}
