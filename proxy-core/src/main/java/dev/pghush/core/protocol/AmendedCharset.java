package dev.pghush.core.protocol;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CoderResult;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An encoding that Java lacks, read as the nearest one that it has, with amendments. Only reading is amended, since the
 * proxy writes nothing but ASCII.
 *
 * <p>No library reads these as PostgreSQL writes them. Measured against its conversions, the JDK misreads 46 characters of
 * LATIN6, 31 of LATIN8, 8 of EUC_JP and 4,028 of EUC_JIS_2004. ICU4J 78 takes 18 MB, and mends only the first two.
 */
final class AmendedCharset extends Charset {
    private final Charset nearest;
    private final IntUnaryOperator width;
    private final IntFunction<@Nullable String> amendments;

    /**
     * Makes one.
     *
     * @param width how many bytes a character has, from its first byte, which is not ASCII
     * @param amendments the text for a character's bytes, taken as one number, or null where {@code nearest} is right
     */
    AmendedCharset(String name, Charset nearest, IntUnaryOperator width, IntFunction<@Nullable String> amendments) {
        super("x-postgresql-" + name, null);
        this.nearest = nearest;
        this.width = width;
        this.amendments = amendments;
    }

    @Override
    public boolean contains(Charset other) {
        return equals(other);
    }

    @Override
    public CharsetEncoder newEncoder() {
        return nearest.newEncoder();
    }

    @Override
    public CharsetDecoder newDecoder() {
        return new Decoder();
    }

    private final class Decoder extends CharsetDecoder {
        private final CharsetDecoder usual = nearest.newDecoder();

        Decoder() {
            super(AmendedCharset.this, 1, 1);
        }

        @Override
        protected CoderResult decodeLoop(ByteBuffer in, CharBuffer out) {
            while (in.hasRemaining()) {
                byte first = in.get(in.position());
                if (!out.hasRemaining()) {
                    return CoderResult.OVERFLOW;
                } else if (first >= 0) {
                    out.put((char) in.get());
                    continue;
                }
                int length = width.applyAsInt(first & 0xff);
                if (in.remaining() < length) {
                    break;
                }
                CoderResult result = character(in, length, out);
                if (!result.isUnderflow()) {
                    return result;
                }
            }
            return CoderResult.UNDERFLOW;
        }

        /** Reads one character. As with any decoder, underflow means that all went well. */
        private CoderResult character(ByteBuffer in, int length, CharBuffer out) {
            int end = in.position() + length;
            int code = 0;
            for (int at = in.position(); at < end; at++) {
                code = code << Byte.SIZE | (in.get(at) & 0xff);
            }
            String amended = amendments.apply(code);
            if (amended == null) {
                int limit = in.limit();
                CoderResult result = usual.reset().decode(in.limit(end), out, true);
                in.limit(limit);
                return result;
            } else if (out.remaining() < amended.length()) {
                return CoderResult.OVERFLOW;
            }
            in.position(end);
            out.put(amended);
            return CoderResult.UNDERFLOW;
        }
    }
}
