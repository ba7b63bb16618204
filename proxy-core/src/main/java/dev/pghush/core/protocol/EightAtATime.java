package dev.pghush.core.protocol;

import dev.pghush.core.policy.Hash;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches and hashes bytes eight at a time. An array must have room for a whole word behind the bytes in use. */
final class EightAtATime {
    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long EACH_BYTE = 0x0101010101010101L;
    private static final long TOP_BITS = 0x8080808080808080L;

    private EightAtATime() {}

    /** The index of the next zero byte. There must be one. */
    static int nextZero(byte[] bytes, int from) {
        for (int at = from; ; at += Long.BYTES) {
            long word = (long) WORDS.get(bytes, at);
            long zeros = (word - EACH_BYTE) & ~word & TOP_BITS;
            if (zeros != 0) {
                return at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
            }
        }
    }

    /** Adds a range to a hash. With {@code digitsAlike}, it makes no difference which ASCII digit stands where one does. */
    static long hash(long hash, byte[] bytes, int start, int end, boolean digitsAlike) {
        long result = Hash.add(hash, end - start);
        for (int at = start; at < end; at += Long.BYTES) {
            long inRange = -1L >>> (Byte.SIZE * Math.max(0, at + Long.BYTES - end));
            long word = (long) WORDS.get(bytes, at) & inRange;
            result = Hash.add(result, digitsAlike ? digitsToZeros(word) : word);
        }
        return result;
    }

    private static long digitsToZeros(long word) {
        // After the XOR a digit's byte is below 10, and only then does adding 118 leave its top bit clear.
        long values = word ^ ('0' * EACH_BYTE);
        long digits = ~(((values & ~TOP_BITS) + 118 * EACH_BYTE) | values) & TOP_BITS;
        return word & ~((digits >>> 7) * 0x0f);
    }
}
