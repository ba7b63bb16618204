package dev.pghush.rules.limit;

import dev.pghush.rules.internal.table.SiteTable;
import dev.pghush.rules.match.Subject;

/** A limit that one session has to itself, for its whole life or anew for each statement. */
record OwnLimit(Allowance allowance, boolean perStatement) {
    /** A gate for one more session, whose sites all share the limit. */
    Gate gate() {
        SiteTable.Entry whole = new SiteTable.Entry();
        return (subject, now) -> admit(subject, whole, now);
    }

    boolean admit(Subject subject, SiteTable.Entry kept, long now) {
        long current = perStatement ? subject.session().statementNumber() : 0;
        if (kept.period != current) {
            kept.period = current;
            kept.state = allowance.fresh(now);
        }
        long next = allowance.spend(kept.state, subject.notice().wireBytes(), now);
        if (next == Allowance.REFUSED) {
            return false;
        }
        kept.state = next;
        return true;
    }
}
