package dev.pghush.core.internal.socket;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.core.internal.memory.Budget;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;

/** An event loop, and the buffers that all its sockets use in turn. Nothing stays in them from one turn to the next. */
public final class IoLoop {
    /** A TLS read may begin with the start of one record, and run on to the end of another. */
    private static final int INPUT_BYTES = Budget.MAX_READ + 3 * Tls.MAX_RECORD;

    private static final int GATHERED_BYTES = 32 * 1024;

    final ByteBuf input = direct(INPUT_BYTES);
    final ByteBuf encryptedInput = direct(INPUT_BYTES);
    final ByteBuf encryptedOutput = direct(INPUT_BYTES);

    /** Small pieces of output, which go to their leg in one write. */
    final ByteBuf gathered = direct(GATHERED_BYTES);

    @Nullable
    Leg gatheredFor;

    private final EventLoop executor;
    private final Network network;
    private final Budget budget;

    /** Makes the buffers. The network must be of the executor's kind. */
    public IoLoop(EventLoop executor, Network network, Budget budget) {
        this.executor = executor;
        this.network = network;
        this.budget = budget;
    }

    /** The thread. */
    public EventLoop executor() {
        return executor;
    }

    /** Where its sockets come from. */
    public Network network() {
        return network;
    }

    /** The budget of the whole process. */
    public Budget budget() {
        return budget;
    }

    /** The time in nanoseconds, on a monotonic clock. */
    public long now() {
        return executor.ticker().nanoTime();
    }

    /** Runs a task after so many nanoseconds. Even after none, all sockets that are ready have their turn first. */
    public ScheduledFuture<?> after(long nanos, Runnable task) {
        return executor.schedule(task, nanos, NANOSECONDS);
    }

    /** Frees the buffers, once the thread has stopped. */
    public void release() {
        input.release();
        encryptedInput.release();
        encryptedOutput.release();
        gathered.release();
    }

    private static ByteBuf direct(int bytes) {
        return UnpooledByteBufAllocator.DEFAULT.directBuffer(bytes, bytes);
    }
}
