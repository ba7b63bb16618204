package dev.pghush.core.protocol;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;

/** A reusable text, so that reading a field allocates nothing. */
final class DecodedText implements CharSequence {
    private CharBuffer buffer = CharBuffer.allocate(256);
    private char[] chars = buffer.array();
    private int length;

    void decode(CharsetDecoder decoder, ByteBuffer bytes) {
        if (buffer.capacity() < bytes.remaining()) {
            buffer = CharBuffer.allocate(Math.max(bytes.remaining(), 2 * buffer.capacity()));
            chars = buffer.array();
        }
        decoder.reset().decode(bytes, buffer.clear(), true);
        length = buffer.position();
    }

    @Override
    public int length() {
        return length;
    }

    @Override
    public char charAt(int index) {
        return chars[index];
    }

    @Override
    public String subSequence(int start, int end) {
        return new String(chars, start, end - start);
    }

    @Override
    public String toString() {
        return subSequence(0, length);
    }
}
