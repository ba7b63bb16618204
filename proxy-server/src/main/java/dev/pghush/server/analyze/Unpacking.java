package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.server.config.TextEncoding;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** Takes off what has been put around a log since the server wrote it: gzip, UTF-16 and a byte order mark. */
final class Unpacking {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final String GZIP = "\u001f\u008b";
    private static final String UTF_8_MARK = "\u00ef\u00bb\u00bf";

    /** The first bytes of other packed files, and the command that unpacks each. */
    private static final Map<String, String> UNPACKERS = Map.of(
            "(\u00b5/\u00fd", "zstdcat",
            "BZh", "bzcat",
            "\u00fd7zXZ", "xzcat",
            "\u0004\"M\u0018", "lz4cat",
            "PK\u0003\u0004", "unzip -p");

    private Unpacking() {}

    /** The log itself, in a stream that {@link #peek} can look into. */
    static InputStream unwrap(InputStream raw) throws IOException {
        InputStream in = new BufferedInputStream(raw, BUFFER_BYTES);
        if (peek(in).startsWith(GZIP)) {
            in = new BufferedInputStream(new GZIPInputStream(new AlwaysAvailable(in), BUFFER_BYTES));
        }
        String start = peek(in);
        for (Map.Entry<String, String> packed : UNPACKERS.entrySet()) {
            if (start.startsWith(packed.getKey())) {
                throw new IOException(
                        "it is packed, but not by gzip; use: " + packed.getValue() + " FILE | pghush analyze -");
            }
        }
        // The zeros at the start of a truncated log would pass for UTF-32.
        Charset charset = TextEncoding.of(start.getBytes(ISO_8859_1));
        if (charset.equals(UTF_16LE) || charset.equals(UTF_16BE)) {
            in = inUtf8(in, charset);
        }
        if (peek(in).startsWith(UTF_8_MARK)) {
            in.skipNBytes(UTF_8_MARK.length());
        }
        return in;
    }

    /** The next few bytes, one char each. They stay in the stream. */
    static String peek(InputStream in) throws IOException {
        in.mark(Long.BYTES);
        String next = new String(in.readNBytes(Long.BYTES), ISO_8859_1);
        in.reset();
        return next;
    }

    private static InputStream inUtf8(InputStream in, Charset charset) throws IOException {
        return new BufferedInputStream(ReaderInputStream.builder()
                .setReader(new InputStreamReader(in, charset))
                .setCharset(UTF_8)
                .get());
    }

    /** Java looks for a further gzip member only if bytes are waiting, so it would stop early in a slow pipe. */
    private static final class AlwaysAvailable extends FilterInputStream {
        AlwaysAvailable(InputStream in) {
            super(in);
        }

        @Override
        public int available() {
            return 1;
        }
    }
}
