package dev.pghush.core.policy;

import java.util.Locale;

/** The level of a notice, from its untranslated severity field. */
public enum Severity {
    DEBUG,
    LOG,
    INFO,
    NOTICE,
    WARNING,
    /** The notice names no level, or one that PostgreSQL does not send. */
    OTHER;

    /** The name as configuration and metrics spell it. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Whether the server holds it back from a session with this {@code client_min_messages}. INFO is always sent. */
    public boolean mutedAt(Severity level) {
        return this != INFO && compareTo(level) < 0;
    }
}
