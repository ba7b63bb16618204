package dev.pghush.core.internal.session;

import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.conversation.ConversationMemory;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.protocol.NoticeView;
import io.netty.buffer.ByteBufAllocator;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What all sessions of one event loop use in turn, whatever their route. Only that loop's thread may use it. */
public final class Workspace {
    final Budget budget;
    final ByteBufAllocator allocator;
    final LongSupplier clock;
    final ConversationMemory conversations;
    /** Null unless the traffic is counted. */
    @Nullable
    TrafficTable traffic;

    /** Bounds the pairs of database and application, across all loops. */
    @Nullable
    LabelSets applications;

    final NoticeView view = new NoticeView();
    final Outcome outcome = new Outcome(view);

    /** {@code clock} gives the time in nanoseconds, by which a turn is ended. */
    public Workspace(Budget budget, ByteBufAllocator allocator, LongSupplier clock) {
        this.budget = budget;
        this.allocator = allocator;
        this.clock = clock;
        conversations = new ConversationMemory(budget);
    }

    /** Has the sessions of the routes that join from now on counted in a table. */
    public void countTraffic(TrafficTable table, LabelSets labelSets) {
        traffic = table;
        applications = labelSets;
    }

    /** Where the bytes have gone so far. */
    public TrafficReport traffic() {
        return traffic == null ? TrafficReport.NONE : traffic.report();
    }

    /** How much of a frame's body may be kept from one read to the next. */
    int keepable(int wanted) {
        return wanted <= Budget.FLOOR || budget.allows(Budget.Use.HEAD, wanted) ? wanted : Budget.FLOOR;
    }
}
