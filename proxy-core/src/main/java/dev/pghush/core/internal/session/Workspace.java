package dev.pghush.core.internal.session;

import dev.pghush.core.internal.conversation.ConversationMemory;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.protocol.NoticeView;
import io.netty.buffer.ByteBufAllocator;
import java.util.function.LongSupplier;

/** What all sessions of one event loop use in turn, whatever their route. Only that loop's thread may use it. */
public final class Workspace {
    final Budget budget;
    final ByteBufAllocator allocator;
    final LongSupplier clock;
    final ConversationMemory conversations;
    final NoticeView view = new NoticeView();
    final Outcome outcome = new Outcome(view);

    /** {@code clock} gives the time in nanoseconds, by which a turn is ended. */
    public Workspace(Budget budget, ByteBufAllocator allocator, LongSupplier clock) {
        this.budget = budget;
        this.allocator = allocator;
        this.clock = clock;
        conversations = new ConversationMemory(budget);
    }

    /** How much of a frame's body may be kept from one read to the next. */
    int keepable(int wanted) {
        return wanted <= Budget.FLOOR || budget.allows(Budget.Use.HEAD, wanted) ? wanted : Budget.FLOOR;
    }
}
