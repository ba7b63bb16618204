package dev.pghush.core.internal.session;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.count.Measure;
import dev.pghush.core.policy.Severity;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The notice counts of one database and user on one event loop. Add to a count at once and do not keep it: those of a
 * rule go away when the rule is retired.
 */
final class UserCounts {
    private static final int SEVERITIES = Severity.values().length;

    /** Made once, since the ledger knows its recent counts by the very instances of their labels. */
    private static final String[] LABELS =
            Stream.of(Severity.values()).map(Severity::label).toArray(String[]::new);

    private final Ledger ledger;
    private final String database;
    private final String user;
    private final @Nullable Count[] received = new Count[SEVERITIES];
    private final @Nullable Count[] forwarded = new Count[SEVERITIES];

    UserCounts(Ledger ledger, String database, String user) {
        this.ledger = ledger;
        this.database = database;
        this.user = user;
    }

    Count received(Severity severity) {
        return count(received, Measure.RECEIVED, severity);
    }

    Count forwarded(Severity severity) {
        return count(forwarded, Measure.FORWARDED, severity);
    }

    Count suppressed(String rule, Severity severity) {
        return ledger.ofRule(Measure.SUPPRESSED, rule, LABELS[severity.ordinal()], database, user);
    }

    Count suppressible(String rule, Severity severity) {
        return ledger.ofRule(Measure.SUPPRESSIBLE, rule, LABELS[severity.ordinal()], database, user);
    }

    private Count count(@Nullable Count[] known, Measure measure, Severity severity) {
        Count count = known[severity.ordinal()];
        if (count == null) {
            count = ledger.count(measure, severity.label(), database, user);
            known[severity.ordinal()] = count;
        }
        return count;
    }
}
