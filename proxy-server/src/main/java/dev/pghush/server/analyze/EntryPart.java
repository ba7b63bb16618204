package dev.pghush.server.analyze;

/** The texts that an entry can have. */
enum EntryPart {
    MESSAGE,
    DETAIL,
    HINT,
    QUERY,
    CONTEXT,
    /** The place in the server's source, as {@code routine, file:line}. Only a verbose log has it. */
    LOCATION,
    STATEMENT,
    BACKTRACE,
    SQLSTATE;

    static final int COUNT = values().length;
}
