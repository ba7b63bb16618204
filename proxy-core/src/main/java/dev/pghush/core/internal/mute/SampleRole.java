package dev.pghush.core.internal.mute;

/** One session's part in a mute that is sampled. All calls come from that session's thread. */
public interface SampleRole {
    /** The name of the mute. */
    String mute();

    /** Whether the server is to send this session its notices, for the proxy to drop and count. If not, it is muted. */
    boolean sampled();

    /** The server has answered a request, with so many bytes of notices that the mute would have stopped. */
    void answered(long droppedBytes);
}
