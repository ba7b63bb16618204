package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.socket.Leg;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads whole packets from a leg, for one step of a handshake, and then passes the leg on with whatever follows them. */
abstract class PacketReader {
    /** Enough for a usual packet. What follows the last one is kept until the session can take it. */
    private static final int STEP = 4096;

    final Leg leg;
    private final Budget budget;
    private @Nullable Runnable next;

    PacketReader(Leg leg, Budget budget) {
        this.leg = leg;
        this.budget = budget;
    }

    /** Takes one packet from the bytes if it is all there, or else nothing. With TLS there may be no bytes at all. */
    abstract void read(ByteBuf in) throws IOException;

    /** The peer has ended its output before this step was done. */
    abstract void ended();

    /** Reading has failed. */
    abstract void failed(Exception cause);

    final void begin() {
        leg.handTo(this::wake);
        leg.settle();
    }

    /** Ends this step, from within {@link #read}. What comes next is in charge of the leg. */
    final void finish(Runnable then) {
        next = then;
    }

    private void wake() {
        try {
            while (next == null && leg.readable() && !leg.blocked()) {
                ByteBuf in = leg.read(leg.unreadBytes() + Math.min(STEP, budget.readSize()));
                int before;
                do {
                    before = in.readerIndex();
                    read(in);
                } while (next == null && in.readerIndex() > before && in.isReadable());
                leg.putBack(in);
            }
        } catch (IOException | RuntimeException e) {
            failed(e);
            return;
        }
        if (next != null) {
            next.run();
        } else if (leg.inputEnded()) {
            ended();
        } else {
            leg.settle();
        }
    }
}
