package dev.pghush.rules.limit;

import dev.pghush.rules.match.Subject;

/** A limit that one session has to itself, for its whole life or anew for each statement. */
final class OwnLimit implements Gate {
    private final Allowance allowance;
    private final boolean perStatement;
    private long period = -1;
    private long state;

    OwnLimit(Allowance allowance, boolean perStatement) {
        this.allowance = allowance;
        this.perStatement = perStatement;
    }

    @Override
    public boolean admit(Subject subject, long now) {
        long current = perStatement ? subject.session().statementNumber() : 0;
        if (period != current) {
            period = current;
            state = allowance.fresh(now);
        }
        long next = allowance.spend(state, subject.notice().wireBytes(), now);
        if (next == Allowance.REFUSED) {
            return false;
        }
        state = next;
        return true;
    }
}
