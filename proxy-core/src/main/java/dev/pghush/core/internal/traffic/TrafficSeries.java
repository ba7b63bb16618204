package dev.pghush.core.internal.traffic;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.SessionIdentity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The traffic's counters in the books of one route, on one event loop. */
public final class TrafficSeries {
    /** The bytes of one database and application, by part. A series begins with its first byte. */
    final class ByPart {
        final String database;
        private final String application;
        private final @Nullable Count[] counts = new Count[Part.COUNT];

        private ByPart(String database, String application) {
            this.database = database;
            this.application = application;
        }

        void add(Part part, long bytes) {
            Count count = counts[part.ordinal()];
            if (count == null) {
                count = ledger.count(Measure.MESSAGE_BYTES, database, application, part.label);
                counts[part.ordinal()] = count;
            }
            count.add(0, bytes);
        }
    }

    /** For sessions whose names are only a claim, and for those beyond the bound. */
    final ByPart unnamed = new ByPart(LabelSets.OTHER, LabelSets.OTHER);

    final TrafficTable table;
    private final Ledger ledger;
    private final LabelSets labelSets;
    private final Map<List<String>, ByPart> named = new HashMap<>();

    /** {@code labelSets} bounds the pairs of database and application, across all loops. */
    public TrafficSeries(TrafficTable table, Ledger ledger, LabelSets labelSets) {
        this.table = table;
        this.ledger = ledger;
        this.labelSets = labelSets;
    }

    ByPart of(SessionIdentity who) {
        if (!labelSets.admit(who.route() + "/" + who.database(), who.application())) {
            return unnamed;
        }
        return named.computeIfAbsent(
                List.of(who.database(), who.application()), key -> new ByPart(who.database(), who.application()));
    }

    void failed(ByPart whose, String sqlState) {
        ledger.count(Measure.ERRORS, whose.database, sqlState).add(1, 0);
    }
}
