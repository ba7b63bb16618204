package dev.pghush.core.internal.protocol;

import java.io.ByteArrayOutputStream;
import java.util.stream.Stream;

/** Writes the values that keys and certificates are made of. The JDK's own writer of DER is not public. */
public final class Der {
    // The tags.
    public static final int INTEGER = 0x02;
    public static final int BIT_STRING = 0x03;
    public static final int OCTET_STRING = 0x04;
    public static final int UTF8_STRING = 0x0c;
    public static final int UTC_TIME = 0x17;
    public static final int GENERALIZED_TIME = 0x18;
    public static final int SEQUENCE = 0x30;
    public static final int SET = 0x31;

    private Der() {}

    /** A tag, a length, and some parts as the content. */
    public static byte[] der(int tag, byte[]... parts) {
        int length = Stream.of(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        // A length over 127 follows a byte that says how many bytes it has.
        int lengthBytes = Integer.BYTES - Integer.numberOfLeadingZeros(length) / Byte.SIZE;
        if (length > 0x7f) {
            out.write(0x80 | lengthBytes);
        }
        for (int place = Math.max(1, lengthBytes) - 1; place >= 0; place--) {
            out.write(length >> (place * Byte.SIZE));
        }
        Stream.of(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }
}
