package dev.pghush.core.internal.conversation;

import dev.pghush.core.internal.sql.SqlLexer;
import dev.pghush.core.internal.sql.Statement;
import io.netty.util.collection.LongObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A session's prepared statements, or its portals, by the hashes of their names. It is charged to the budget. A name for
 * which there is no memory is unknown, and never stands for what it meant before.
 */
final class NameTable {
    private static final int MAX_NAMES = 4096;

    /** An empty map, and a name's slots in one that has just doubled. */
    private static final int MAP_BYTES = 256;

    private static final int NAME_BYTES = 48;

    private final ConversationMemory memory;
    private @Nullable Statement unnamed;
    private @Nullable LongObjectHashMap<Statement> named;

    /** A map never shrinks, so it is paid for at its largest. */
    private int paidNames;

    NameTable(ConversationMemory memory) {
        this.memory = memory;
    }

    @Nullable
    Statement get(long name) {
        return name == SqlLexer.EMPTY_NAME ? unnamed : named == null ? null : named.get(name);
    }

    /** Gives a name to a statement, or takes it away if that is null. */
    void put(long name, @Nullable Statement statement) {
        if (name == SqlLexer.EMPTY_NAME) {
            // It is mostly the session's latest statement, for which its own weight pays.
            unnamed = statement;
            return;
        }
        memory.statements.release(named == null ? null : named.remove(name));
        if (statement == null) {
            return;
        }
        int growth = named == null ? MAP_BYTES + NAME_BYTES : named.size() < paidNames ? 0 : NAME_BYTES;
        int cost = growth + memory.statements.costOfHolding(statement);
        if (cost == 0 || ((growth == 0 || paidNames < MAX_NAMES) && memory.budget.allowsCharge(cost))) {
            memory.budget.charge(growth);
            paidNames += growth > 0 ? 1 : 0;
            named = named != null ? named : new LongObjectHashMap<>();
            named.put(name, statement);
            memory.statements.hold(statement);
        }
    }

    /** Forgets every name, the empty one too if asked. */
    void clear(boolean unnamedToo) {
        unnamed = unnamedToo ? null : unnamed;
        if (named != null && !named.isEmpty()) {
            named.values().forEach(memory.statements::release);
            named.clear();
        }
    }

    void release() {
        clear(true);
        memory.budget.charge(named == null ? 0 : -MAP_BYTES - NAME_BYTES * paidNames);
        named = null;
        paidNames = 0;
    }
}
