package dev.pghush.core.internal.traffic;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The latest description of each recent statement. It names the columns of a prepared statement whose tally is younger than it. */
final class RecentDescriptions {
    private final Map<Long, Description> byStatement = new LinkedHashMap<>();
    private long room;

    /** Keeps so many bytes of them. */
    RecentDescriptions(long room) {
        this.room = room;
    }

    boolean has(long statement) {
        return byStatement.containsKey(statement);
    }

    @Nullable
    Description get(long statement) {
        return byStatement.get(statement);
    }

    void put(long statement, Description description) {
        Description before = byStatement.remove(statement);
        byStatement.put(statement, description);
        room += (before == null ? 0 : before.heapBytes()) - description.heapBytes();
        for (Iterator<Description> oldest = byStatement.values().iterator(); room < 0; oldest.remove()) {
            room += oldest.next().heapBytes();
        }
    }
}
