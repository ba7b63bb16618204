package dev.pghush.rules.attribution;

import static java.util.Objects.requireNonNull;

import io.netty.util.collection.LongObjectHashMap;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The heaviest groups of one thread, by the Space-Saving algorithm of Metwally, Agrawal and El Abbadi. When the table is
 * full, a new group replaces the lightest one and inherits its weight, since it may have been here before and sent that
 * much. A group's weight is what it inherited plus the bytes that were counted for it.
 *
 * <p>The invariant: what a group in the table has truly sent lies between its counted bytes and its weight, and a group
 * outside has sent at most the {@link #floor}. The weights add up to all bytes seen, so the floor is at most that total
 * divided by the capacity. With 1,024 places, any group with more than 0.1% of the bytes is in the table.
 */
final class HeavyGroups {
    private final LongObjectHashMap<Group> byKey = new LongObjectHashMap<>();

    /** A binary heap with the lightest group first. */
    private final @Nullable Group[] heap;

    HeavyGroups(int capacity) {
        heap = new Group[capacity];
    }

    @Nullable
    Group find(long key) {
        return byKey.get(key);
    }

    /** The most that a group outside the table can have sent. */
    long floor() {
        Group lightest = heap[0];
        return heap[heap.length - 1] == null || lightest == null ? 0 : lightest.weight();
    }

    /** Takes in a group that has inherited the {@link #floor} and has no bytes of its own yet. */
    void admit(Group group) {
        int index = 0;
        if (byKey.size() == heap.length) {
            byKey.remove(at(0).key);
            at(0).details.release();
        } else {
            for (index = byKey.size(); index > 0; index = (index - 1) / 2) {
                place(at((index - 1) / 2), index);
            }
        }
        place(group, index);
        byKey.put(group.key, group);
    }

    /** Restores the order after a group has grown. */
    void grew(Group group) {
        int size = byKey.size();
        for (int child = 2 * group.heapIndex + 1; child < size; child = 2 * child + 1) {
            if (child + 1 < size && at(child + 1).weight() < at(child).weight()) {
                child++;
            }
            if (at(child).weight() >= group.weight()) {
                break;
            }
            place(at(child), group.heapIndex);
            place(group, child);
        }
    }

    /** The groups, for another thread to read. One that is moving just now may be missed. */
    List<Group> groups() {
        return Arrays.stream(heap.clone())
                .filter(Objects::nonNull)
                .map(Objects::requireNonNull)
                .distinct()
                .toList();
    }

    private Group at(int index) {
        return requireNonNull(heap[index]);
    }

    private void place(Group group, int index) {
        heap[index] = group;
        group.heapIndex = index;
    }
}
