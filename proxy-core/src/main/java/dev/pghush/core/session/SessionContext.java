package dev.pghush.core.session;

import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.session.LoopContext;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import io.netty.buffer.ByteBufAllocator;

/**
 * What the sessions of one thread share. Only that thread may use it.
 *
 * @deprecated as is {@link ProxySession}
 */
@Deprecated
public final class SessionContext {
    final LoopContext shared;

    /**
     * Makes the context of the calling thread, with no bound on what its sessions keep together.
     *
     * @param labelSets bounds the pairs of database and user, across all loops
     * @param inspectBytes how much of a notice's body the policy sees
     */
    public SessionContext(
            ByteBufAllocator allocator, NoticePolicy policy, Ledger ledger, LabelSets labelSets, int inspectBytes) {
        shared = new LoopContext(
                new Workspace(new Budget(Long.MAX_VALUE), allocator, () -> 0),
                SessionIdentity.DEFAULT_ROUTE,
                policy,
                ledger,
                labelSets,
                inspectBytes);
    }
}
