package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.internal.socket.Tls;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * Closes a client's leg without losing its last bytes. Closing a socket with unread input resets it, which can destroy
 * what is on its way. So this hands the bytes over, ends the output, and drops input until the client closes too.
 */
final class Linger {
    /** How long a client that has been sent everything has to close. */
    static final Duration TIME = Duration.ofSeconds(2);

    private final Leg leg;
    private final BooleanSupplier keepWaiting;
    private final Runnable close;
    private final Deadline deadline;

    /**
     * {@code close} must close the leg, and so must {@code stalled}, which runs if the client leaves bytes untaken.
     * No deadline runs while {@code keepWaiting} holds, which is asked every few seconds.
     */
    Linger(IoLoop loop, Leg leg, BooleanSupplier keepWaiting, Runnable close, Runnable stalled) {
        this.leg = leg;
        this.keepWaiting = keepWaiting;
        this.close = close;
        this.deadline =
                Deadline.onStall(loop, leg::progress, keepWaiting, () -> (leg.blocked() ? stalled : close).run());
    }

    void begin() {
        leg.flush();
        if (leg.broken()) {
            finish();
            return;
        }
        Tls tls = leg.tls();
        if (tls != null && tls.established()) {
            tls.sayGoodbye();
        }
        leg.endOutput();
        if (leg.blocked()) {
            leg.widen();
        }
        leg.handTo(this::wake);
        wake();
    }

    /** Gives up, for a caller that closes the leg itself. */
    void stop() {
        deadline.cancel();
    }

    /** Looks at the leg again, and asks whether to keep waiting. */
    void wake() {
        leg.skipInput();
        if (!leg.blocked() && leg.inputEnded()) {
            finish();
            return;
        }
        if (!leg.blocked() && !keepWaiting.getAsBoolean()) {
            deadline.fixAt(TIME);
        }
        leg.settle();
    }

    private void finish() {
        stop();
        close.run();
    }
}
