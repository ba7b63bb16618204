package dev.pghush.core.internal.sql;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.HeapShares;
import org.jspecify.annotations.Nullable;

/**
 * The statements that the sessions of one event loop have sent lately, so that each stands in memory once. Its size is
 * fixed. A statement that a session holds on to keeps its slot, and one that is held without a slot is charged to the budget.
 */
public final class StatementCache {
    private static final int WAYS = 4;
    private static final int MAX_SLOTS = 4096;
    private static final int STATEMENT_BYTES = 768;

    private final @Nullable Statement[] slots = new Statement
            [Integer.highestOneBit(Math.max(WAYS, HeapShares.fit(HeapShares.STATEMENTS, STATEMENT_BYTES, MAX_SLOTS)))];

    private final Budget budget;
    private int turn;

    /** Makes an empty cache. */
    public StatementCache(Budget budget) {
        this.budget = budget;
    }

    /** What the budget would be charged if a statement were held. */
    public int costOfHolding(@Nullable Statement statement) {
        return statement == null || statement.cached || statement.holders > 0 ? 0 : statement.heapBytes;
    }

    /** Notes that a session keeps a statement, until it {@link #release}s it. */
    public void hold(@Nullable Statement statement) {
        if (statement != null) {
            budget.charge(costOfHolding(statement));
            statement.holders++;
        }
    }

    /** Undoes one {@link #hold}. */
    public void release(@Nullable Statement statement) {
        if (statement != null) {
            statement.holders--;
            budget.charge(-costOfHolding(statement));
        }
    }

    @Nullable
    Statement find(long key) {
        for (int way = 0; way < WAYS; way++) {
            Statement known = slots[slot(key, way)];
            if (known != null && known.key == key) {
                return known;
            }
        }
        return null;
    }

    /** Gives a new statement an empty slot, or else that of one which nobody holds, if there is any. */
    Statement add(Statement fresh) {
        int chosen = -1;
        turn++;
        for (int way = 0; way < WAYS; way++) {
            int slot = slot(fresh.key, (turn + way) & (WAYS - 1));
            Statement known = slots[slot];
            chosen = known == null || (chosen < 0 && known.holders == 0) ? slot : chosen;
        }
        if (chosen >= 0) {
            Statement evicted = slots[chosen];
            if (evicted != null) {
                evicted.cached = false;
            }
            slots[chosen] = fresh;
            fresh.cached = true;
        }
        return fresh;
    }

    private int slot(long key, int way) {
        return ((int) (key >>> Integer.SIZE) & (slots.length - WAYS)) + way;
    }
}
