package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.internal.session.ModeCommands.Change;
import dev.pghush.core.internal.session.ModeCommands.Command;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows a session's {@code pghush.mode}. A command is seen when the client sends it, and takes effect when the server
 * has completed it, so one that fails does nothing and one in a pipeline waits for its turn.
 *
 * <p>A batch is what one ReadyForQuery answers: a Query, or the messages up to a Sync.
 */
final class ModeSwitch {
    /** Commands that are under way, and prepared ones. A session that has more loses the further ones. */
    private static final int MAX_KEPT = 16;

    private record Pending(long batch, int index, Command command) {}

    /** What only a session that uses the switch needs. */
    private static final class InUse {
        final Deque<Pending> pending = new ArrayDeque<>();
        final Map<String, Command> prepared = new HashMap<>();

        @Nullable
        Command bound;

        @Nullable
        Change local;
    }

    private final boolean observingAtStart;
    private @Nullable InUse inUse;
    private Change change = Change.RESET;

    // The batch that the server is at, how many of its statements have completed, and whether one has failed.
    private long batch;
    private int completed;
    private boolean failed;

    /** How many Executes the client has sent in its latest batch. */
    private int executes;

    ModeSwitch(boolean observingAtStart) {
        this.observingAtStart = observingAtStart;
    }

    boolean observing() {
        Change now = inUse != null && inUse.local != null ? inUse.local : change;
        return now == Change.RESET ? observingAtStart : now == Change.OBSERVE;
    }

    /** The client sends a Query, behind so many batches that are still unanswered. */
    void query(ByteBuf body, int start, int end, int batchesAhead) {
        InUse state = usedBy(body, start, end);
        if (state != null) {
            ModeCommands.in(body, start, end).forEach(command -> expect(state, command, batchesAhead));
        }
    }

    void parse(ByteBuf body, int start, int end) {
        InUse state = usedBy(body, start, end);
        int sql = state == null ? 0 : body.indexOf(start, end, (byte) 0) + 1;
        if (state != null && sql > 0) {
            String name = name(body, start, sql - 1);
            List<Command> commands = ModeCommands.in(body, sql, end);
            state.prepared.remove(name);
            if (!commands.isEmpty() && state.prepared.size() < MAX_KEPT) {
                state.prepared.put(name, commands.get(0));
            }
        }
    }

    void bind(ByteBuf body, int start, int end) {
        if (inUse != null) {
            int name = body.indexOf(start, end, (byte) 0) + 1;
            int nameEnd = name > 0 ? body.indexOf(name, end, (byte) 0) : -1;
            inUse.bound = nameEnd < 0 ? null : inUse.prepared.get(name(body, name, nameEnd));
        }
    }

    void execute(int batchesAhead) {
        if (inUse != null && inUse.bound != null) {
            expect(inUse, inUse.bound, batchesAhead);
            inUse.bound = null;
        }
        executes++;
    }

    void endOfClientsBatch() {
        executes = 0;
    }

    /** The server has completed a statement, or suspended it. */
    void completed() {
        applyUpTo(completed++);
    }

    /** Whether a SET LOCAL is in force, so that the tags of completed commands matter. */
    boolean local() {
        return inUse != null && inUse.local != null;
    }

    /** The server has completed a command with this tag. Another transaction may begin before the next ReadyForQuery. */
    void tagged(String tag) {
        if (inUse != null && (tag.startsWith("COMMIT") || tag.startsWith("ROLLBACK"))) {
            inUse.local = null;
        }
    }

    void failed() {
        failed = true;
    }

    void ready(boolean inTransaction) {
        // A semicolon can mislead, as within BEGIN ATOMIC. Without an error, all has been done by now.
        applyUpTo(Integer.MAX_VALUE);
        if (inUse != null && !inTransaction) {
            inUse.local = null;
        }
        batch++;
        completed = 0;
        failed = false;
    }

    private @Nullable InUse usedBy(ByteBuf sql, int start, int end) {
        if (inUse == null && ModeCommands.mentioned(sql, start, end)) {
            inUse = new InUse();
        }
        return inUse;
    }

    private void expect(InUse state, Command command, int batchesAhead) {
        if (state.pending.size() < MAX_KEPT) {
            state.pending.add(new Pending(batch + batchesAhead, executes + command.index(), command));
        }
    }

    private void applyUpTo(int index) {
        while (inUse != null && !inUse.pending.isEmpty()) {
            Pending next = inUse.pending.element();
            if (next.batch > batch || next.index > index) {
                return;
            }
            inUse.pending.remove();
            if (!failed) {
                inUse.local = next.command.local() ? next.command.change() : null;
                change = next.command.local() ? change : next.command.change();
            }
        }
    }

    /** The server too looks at no more of a name than this. */
    private static String name(ByteBuf body, int start, int end) {
        return body.toString(start, Math.min(63, end - start), ISO_8859_1);
    }
}
