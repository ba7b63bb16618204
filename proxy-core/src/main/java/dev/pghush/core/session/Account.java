package dev.pghush.core.session;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.Severity;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The notice counts of one database and user on one event loop. */
final class Account {
    private static final int SEVERITIES = Severity.values().length;

    private final Ledger ledger;
    private final String database;
    private final String user;
    private final @Nullable Count[] received = new Count[SEVERITIES];
    private final @Nullable Count[] forwarded = new Count[SEVERITIES];
    private final Map<String, @Nullable Count[]> suppressed = new HashMap<>();
    private final Map<String, @Nullable Count[]> suppressible = new HashMap<>();

    Account(Ledger ledger, String database, String user) {
        this.ledger = ledger;
        this.database = database;
        this.user = user;
    }

    Count received(Severity severity) {
        return count(received, Measure.RECEIVED, null, severity);
    }

    Count forwarded(Severity severity) {
        return count(forwarded, Measure.FORWARDED, null, severity);
    }

    Count suppressed(String rule, Severity severity) {
        return count(
                suppressed.computeIfAbsent(rule, key -> new Count[SEVERITIES]), Measure.SUPPRESSED, rule, severity);
    }

    Count suppressible(String rule, Severity severity) {
        return count(
                suppressible.computeIfAbsent(rule, key -> new Count[SEVERITIES]), Measure.SUPPRESSIBLE, rule, severity);
    }

    private Count count(@Nullable Count[] known, Measure measure, @Nullable String rule, Severity severity) {
        Count count = known[severity.ordinal()];
        if (count == null) {
            count = rule == null
                    ? ledger.count(measure, severity.label(), database, user)
                    : ledger.count(measure, rule, severity.label(), database, user);
            known[severity.ordinal()] = count;
        }
        return count;
    }
}
