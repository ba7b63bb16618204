package dev.pghush.core.internal.traffic;

import dev.pghush.core.internal.tally.Row;

/**
 * The start-ups of an application's sessions, or the notifications on a channel.
 *
 * @param name the application's, or the channel's with a question mark for each number or UUID
 * @param count how many sessions, or notifications
 * @param errorBytes how many more bytes it may have had before it came into the table
 */
public record NamedRow(String route, String user, String database, String name, long count, long bytes, long errorBytes)
        implements Row<NamedRow> {
    @Override
    public String key() {
        return String.join("\0", route, user, database, name);
    }

    @Override
    public NamedRow plus(NamedRow more) {
        return new NamedRow(
                route, user, database, name, count + more.count, bytes + more.bytes, errorBytes + more.errorBytes);
    }

    @Override
    public NamedRow plusError(long more) {
        return new NamedRow(route, user, database, name, count, bytes, errorBytes + more);
    }
}
