package dev.pghush.server.report;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.util.Set;
import java.util.stream.Stream;

/**
 * What a snapshot is asked to have.
 *
 * @param sites the ids of the sites whose details it has
 */
public record SnapshotRequest(Set<Snapshot.Part> parts, Set<String> sites) {
    /** Asks for some parts, and for no site's details. */
    public static SnapshotRequest of(Snapshot.Part... parts) {
        return new SnapshotRequest(Set.of(parts), Set.of());
    }

    /** Asks for all that either asks for. */
    public SnapshotRequest plus(SnapshotRequest other) {
        return new SnapshotRequest(union(parts, other.parts), union(sites, other.sites));
    }

    private static <T> Set<T> union(Set<T> one, Set<T> other) {
        return Stream.concat(one.stream(), other.stream()).collect(toUnmodifiableSet());
    }
}
