package dev.pghush.core.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What a client may send before the framed protocol begins. */
public sealed interface StartupPacket
        permits StartupMessage, StartupPacket.Encryption, StartupPacket.Cancel, StartupPacket.OldProtocol {
    /** The longest packet that PostgreSQL takes. */
    int MAX_BYTES = 10_004;

    /** A request to encrypt the connection. */
    enum Encryption implements StartupPacket {
        TLS,
        GSS;

        /** The packet as it goes on the wire. The caller owns it. */
        public ByteBuf encode() {
            return Unpooled.copyInt(8, 1234 << 16 | (this == TLS ? 5679 : 5680));
        }
    }

    /** A CancelRequest. It holds a secret, so it does not print itself. */
    final class Cancel implements StartupPacket {
        private final byte[] bytes;

        private Cancel(byte[] bytes) {
            this.bytes = bytes;
        }

        /** The request for a session, from the body of its BackendKeyData. */
        public static Cancel forKey(byte[] key) {
            int length = 8 + key.length;
            return new Cancel(ByteBuffer.allocate(length)
                    .putInt(length)
                    .putInt(1234 << 16 | 5678)
                    .put(key)
                    .array());
        }

        /** The packet as it came. The caller owns it. */
        public ByteBuf encode() {
            return Unpooled.wrappedBuffer(bytes);
        }

        /** The key is a secret, so the time that this takes does not tell where two differ. */
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Cancel cancel && MessageDigest.isEqual(bytes, cancel.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }

    /** The start of a session in protocol 1 or 2. */
    record OldProtocol(int major) implements StartupPacket {}

    /** Whether a packet can have this length. PostgreSQL gives no answer to one that cannot. */
    static boolean possibleLength(int length) {
        return length >= 8 && length <= MAX_BYTES;
    }

    /**
     * Takes one packet from the buffer, or returns null if it has not all arrived.
     *
     * @throws ProtocolException if this is no start-up packet
     */
    static @Nullable StartupPacket read(ByteBuf in) {
        if (in.readableBytes() < Integer.BYTES) {
            return null;
        }
        int length = in.getInt(in.readerIndex());
        if (!possibleLength(length)) {
            throw new ProtocolException("the start-up packet has the length %d, where PostgreSQL takes 8 to %d bytes"
                    .formatted(length, MAX_BYTES));
        }
        if (in.readableBytes() < length) {
            return null;
        }
        int major = in.getUnsignedShort(in.readerIndex() + 4);
        int minor = in.getUnsignedShort(in.readerIndex() + 6);
        byte[] bytes = new byte[length];
        in.readBytes(bytes);
        if (major == 3) {
            return new StartupMessage(bytes);
        } else if (major == 1 || major == 2) {
            return new OldProtocol(major);
        } else if (major == 1234 && minor == 5678 && length > 12) {
            return new Cancel(bytes);
        } else if (major == 1234 && (minor == 5679 || minor == 5680) && length == 8) {
            return minor == 5679 ? Encryption.TLS : Encryption.GSS;
        }
        throw new ProtocolException("the start-up packet asks for protocol %d.%d in %d bytes, which is not known"
                .formatted(major, minor, length));
    }
}
