package dev.pghush.server.analyze;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Why a server writes an entry, and what would stop it. The first kind that fits counts. Messages are known in English only. */
enum LineKind {
    PLAN(
            Level.LOG,
            "duration: \\S++ ms  plan:",
            "Raise auto_explain.log_min_duration, or lower auto_explain.sample_rate."),
    SLOW_STATEMENT(
            Level.LOG,
            "duration: \\S++ ms  (?:statement|execute|parse|bind)[^:]*+: ",
            "Raise log_min_duration_statement, or sample with log_min_duration_sample."),
    DURATION(Level.LOG, "duration: ", "Turn log_duration off, or raise log_min_duration_statement."),
    STATEMENT(Level.LOG, "(?:statement|execute [^:]*+): ", "Set log_statement to ddl or none."),
    CONNECTION(
            Level.LOG,
            "(?:replication )?connection (?:received|authenticated|authorized|ready)",
            "Turn log_connections off, or keep connections open in a pool."),
    DISCONNECTION(Level.LOG, "disconnection: ", "Turn log_disconnections off, or keep connections open in a pool."),
    LOST_CLIENT(
            Level.LOG,
            "could not (?:receive data from|send data to) client|unexpected EOF on client|(?:incomplete|invalid length of) startup packet|could not accept SSL",
            "A client or a health check leaves without a goodbye. Close connections, and probe with pg_isready."),
    FREQUENT_CHECKPOINT(Level.LOG, "checkpoints are occurring too frequently", "Raise max_wal_size."),
    CHECKPOINT(
            Level.LOG,
            "(?:checkpoint|restartpoint) (?:starting|complete)|recovery restart point",
            "Turn log_checkpoints off, or raise checkpoint_timeout and max_wal_size."),
    AUTOVACUUM(Level.LOG, "automatic (?:aggressive )?(?:vacuum|analyze)", "Raise log_autovacuum_min_duration."),
    TEMPORARY_FILE(Level.LOG, "temporary file: ", "Raise log_temp_files, or work_mem for these statements."),
    LOCK_WAIT(
            Level.LOG,
            "process \\d++ (?:still waiting for|acquired) ",
            "Shorten the transactions that hold the lock, or turn log_lock_waits off."),
    AUDIT(null, "AUDIT: ", "Narrow pgaudit.log, or set it only for the roles that must be audited."),
    COLLATION(
            Level.WARNING,
            "(?:database|collation) .{1,130} has (?:a collation )?version mismatch",
            "Rebuild the indexes that use the collation. Then run ALTER DATABASE ... REFRESH COLLATION VERSION, or ALTER COLLATION ... REFRESH VERSION."),
    DUPLICATE_KEY(
            Level.ERROR,
            "duplicate key value",
            "If the conflict is expected, use INSERT ... ON CONFLICT, which logs nothing."),
    REFUSED_LOGIN(
            Level.FATAL,
            "\\w++ authentication failed|no pg_hba.conf entry|(?:role|database) .{1,130} does not exist",
            "A client keeps trying a login that fails. Mend its settings, or shut it out."),
    ERROR(Level.ERROR, "", "Mend the statement that fails. log_min_error_statement = panic leaves out its text."),
    FATAL(Level.FATAL, "", "Sessions are refused or ended. Mend the cause that the message names."),
    WARNING(Level.WARNING, "", "Mend what it warns of, or set log_min_messages = error for the role."),
    NOTICE(Level.NOTICE, "", "Remove what raises it, or set log_min_messages back to warning."),
    INFO(Level.INFO, "", "Remove what raises it, or set log_min_messages back to warning."),
    DEBUG(Level.DEBUG, "", "Set log_min_messages back to warning."),
    REMOTE_NOTICE(
            null,
            "(?!)",
            "dblink or postgres_fdw logs it whatever the settings here. Raise client_min_messages in the link's options."),
    RAISED_LOG(null, "(?!)", "Remove the RAISE LOG, or make it RAISE DEBUG."),
    OTHER(null, "", "No setting is known for it alone. log_min_messages = fatal stops all LOG lines, and errors too.");

    private static final LineKind[] ALL = values();

    final String remedy;
    private final @Nullable Level level;

    @SuppressWarnings("ImmutableEnumChecker") // A pattern does not change.
    private final Pattern start;

    LineKind(@Nullable Level level, String start, String remedy) {
        this.level = level;
        this.start = Pattern.compile(start);
        this.remedy = remedy;
    }

    /** {@code raised} is whether a function wrote the message, which may then look like any other. */
    static LineKind of(Entry entry, boolean raised) {
        if (entry.remote || (raised && entry.level == Level.LOG)) {
            return entry.remote ? REMOTE_NOTICE : RAISED_LOG;
        }
        String message = raised ? "" : entry.get(EntryPart.MESSAGE);
        for (LineKind kind : ALL) {
            if ((kind.level == null || kind.level == entry.level)
                    && kind.start.matcher(message).lookingAt()) {
                return kind;
            }
        }
        return OTHER;
    }

    /** What follows the words by which a message was known. */
    String rest(String message) {
        return start.matcher(message).replaceFirst("");
    }
}
