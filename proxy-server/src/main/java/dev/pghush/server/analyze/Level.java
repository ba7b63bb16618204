package dev.pghush.server.analyze;

import dev.pghush.core.policy.Severity;
import org.jspecify.annotations.Nullable;

/** The levels of log entries. */
enum Level {
    DEBUG(null),
    LOG(null),
    INFO(Severity.INFO),
    NOTICE(Severity.NOTICE),
    WARNING(Severity.WARNING),
    ERROR(null),
    FATAL(null),
    PANIC(null);

    /** The severity with which a client gets the entry as a notice, or null if by default it does not. */
    final @Nullable Severity notice;

    Level(@Nullable Severity notice) {
        this.notice = notice;
    }
}
