package dev.pghush.core.internal.protocol;

import io.netty.buffer.ByteBuf;

/** A scanner's handler that also gets the rest of each body that it has peeked at, as it goes by. */
public interface BodyReader {
    /** The next bytes of the body, for this call only. */
    void read(ByteBuf bytes, int index, int length);
}
