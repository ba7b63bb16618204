package dev.pghush.rules.limit;

import dev.pghush.rules.internal.table.KeyTable;
import java.util.function.Supplier;

/** Makes the gates of a {@code rate-limit} or a {@code first}, for its scope and for what it does about sites. */
final class Limits {
    /** Gates that have a table of keys behind them. */
    private record Shared(SharedLimits table, Supplier<Gate> gates) implements Supplier<Gate>, KeyTable {
        @Override
        public Gate get() {
            return gates.get();
        }

        @Override
        public int keyBytes() {
            return table.keyBytes();
        }

        @Override
        public void resize(int keys) {
            table.resize(keys);
        }
    }

    private Limits() {}

    static Supplier<Gate> start(Allowance allowance, Scope per, boolean eachSite, int spare, int keys) {
        if (per.shared()) {
            SharedLimits table = new SharedLimits(allowance, per, keys);
            SiteGate.Limit apart = (subject, site, own, now) -> table.admitFrom(site, subject, now);
            return new Shared(table, () -> eachSite ? new SiteGate(apart, spare) : withSpare(table, spare));
        }
        OwnLimit limit = new OwnLimit(allowance, per == Scope.STATEMENT);
        SiteGate.Limit apart = (subject, site, own, now) -> limit.admit(subject, own, now);
        return () -> eachSite ? new SiteGate(apart, spare) : withSpare(limit.gate(), spare);
    }

    /** How a description of the limit ends. */
    static String describe(boolean eachSite, int spare) {
        return (eachSite ? ", for each site" : "") + (spare > 0 ? ", spare " + spare : "");
    }

    private static Gate withSpare(Gate whole, int spare) {
        return spare == 0 ? whole : new SiteGate((subject, site, own, now) -> whole.admit(subject, now), spare);
    }
}
