package dev.pghush.core.internal.protocol;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;

/** Cuts encoded text. */
public final class Characters {
    private Characters() {}

    /** How many of these bytes make whole characters. A decoder that expects more leaves a partial one unread. */
    public static int wholeIn(byte[] bytes, int start, int length, Charset charset) {
        ByteBuffer in = ByteBuffer.wrap(bytes, start, length);
        charset.newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE)
                .decode(in, CharBuffer.allocate(length), false);
        return in.position() - start;
    }
}
