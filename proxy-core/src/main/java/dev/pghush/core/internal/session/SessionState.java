package dev.pghush.core.internal.session;

import io.netty.buffer.ByteBuf;
import java.util.List;

/** How far a session has come. Each state holds only what exists in it. */
sealed interface SessionState {
    /**
     * The server has not yet said whether it wants a password.
     *
     * @param held what the client sent behind its start-up packet, which the server must not see yet
     */
    record Undecided(List<ByteBuf> held) implements SessionState {}

    /** The server has sent a challenge. */
    record Challenged() implements SessionState {}

    /** The server has accepted the user. */
    record Authenticated() implements SessionState {}

    /** The session is over, and holds no buffer. */
    record Closed() implements SessionState {}
}
