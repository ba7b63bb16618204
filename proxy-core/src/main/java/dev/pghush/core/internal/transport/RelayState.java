package dev.pghush.core.internal.transport;

import dev.pghush.core.session.Refusal;
import io.netty.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Where a {@link Relay} stands. Each state holds only what exists in it.
 *
 * <pre>
 * Connecting ─▶ Relaying ─▶ HalfClosed ─▶ ServerGone ─▶ Closing ─▶ Closed
 *                │  │         │  │                         ▲         ▲
 *                │  └─────────│──┴──────▶ Cancelling ──────┘         │
 *                └────────────┴─────────▶ ClientGone ────────────────┘
 * </pre>
 *
 * <p>A state on the top line may skip those to its right, as when the server closes first or a peer breaks the protocol.
 */
sealed interface RelayState {
    /** Stops the state's timers and what else it has under way. */
    default void leave() {}

    /** A state with both legs. */
    sealed interface Joined extends RelayState {
        ReadCycle cycle();
    }

    /** The server has not answered yet. The connection's deadline for logging in holds. */
    record Connecting(Future<?> attempt) implements RelayState {
        @Override
        public void leave() {
            attempt.cancel(false);
        }
    }

    /** Bytes go both ways. */
    record Relaying(ReadCycle cycle) implements Joined {}

    /**
     * Nothing more goes to the server, which answers what it has and then closes. The client has ended its output, or
     * the proxy has done so for it.
     *
     * @param lastWord why the proxy did, to follow the server's answers
     * @param deadline runs only while the server owes no answer, since a statement may take any time
     */
    record HalfClosed(ReadCycle cycle, @Nullable Refusal lastWord, Deadline deadline) implements Joined {
        @Override
        public void leave() {
            deadline.cancel();
        }
    }

    /**
     * The drain's time is up. The statement is being cancelled, and the client is to get the server's answer to that.
     *
     * @param cancels sends the request again and again, as a pipeline has more than one statement
     */
    record Cancelling(ReadCycle cycle, RepeatedCancel cancels, Deadline deadline) implements Joined {
        @Override
        public void leave() {
            cancels.stop();
            deadline.cancel();
        }
    }

    /** The server has closed, and the client is getting the rest of what it sent. */
    record ServerGone(ReadCycle cycle, @Nullable Refusal lastWord, Deadline deadline) implements Joined {
        @Override
        public void leave() {
            deadline.cancel();
        }
    }

    /**
     * The client takes nothing more, and the server is getting the rest of what it sent.
     *
     * @param forwarding false if the client's input had been cut off before
     */
    record ClientGone(ReadCycle cycle, boolean forwarding, Deadline deadline) implements Joined {
        @Override
        public void leave() {
            deadline.cancel();
        }
    }

    /** Only the client's leg is left, with its last bytes. */
    record Closing(Linger linger) implements RelayState {
        @Override
        public void leave() {
            linger.stop();
        }
    }

    /** Nothing is left. */
    record Closed() implements RelayState {}
}
