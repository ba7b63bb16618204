package dev.pghush.core.internal.session;

import dev.pghush.core.policy.Phase;

/** Follows the statements of a session in the server's messages. */
final class StatementTracker {
    private Phase phase = Phase.STARTUP;
    private long number;
    private boolean inTransaction;

    Phase phase() {
        return phase;
    }

    long number() {
        return number;
    }

    boolean inTransaction() {
        return inTransaction;
    }

    /** Notes a sign of work, and returns whether it ends an idle time. */
    boolean wake() {
        if (phase != Phase.IDLE) {
            return false;
        }
        phase = Phase.STATEMENT;
        return true;
    }

    void statementEnded() {
        number++;
    }

    void ready(byte transactionStatus) {
        phase = Phase.IDLE;
        inTransaction = transactionStatus != 'I';
    }
}
