package dev.pghush.server.analyze;

/**
 * When an entry was written, and by whom. A text that the log does not give is empty.
 *
 * @param time nanoseconds since 1970, or {@link Timestamps#NONE}
 * @param client a host, perhaps with its port
 * @param session the process ID or the session ID
 * @param transaction the virtual transaction ID
 */
record EntryHeader(
        long time,
        String user,
        String database,
        String application,
        String client,
        String session,
        String transaction) {
    /** The head of a line without a prefix. */
    static final EntryHeader NONE = new EntryHeader(Timestamps.NONE, "", "", "", "", "", "");

    /** The same behind a wrapper. Two writers may have the same process ID, and a writer's name may be all that there is. */
    EntryHeader from(String writer, long when) {
        return new EntryHeader(
                when, user, database, application, client, writer.isEmpty() ? session : writer + session, transaction);
    }
}
