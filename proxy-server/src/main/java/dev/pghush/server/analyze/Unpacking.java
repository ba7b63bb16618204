package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.server.config.TextEncoding;
import io.airlift.compress.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** Takes off what has been put around a whole file: compression, UTF-16 and a byte order mark. */
final class Unpacking {
    /** A file that grows more than so many times is refused, once it has given {@link #FREE_BYTES}. */
    private static final int MAX_RATIO = 1000;

    private static final int FREE_BYTES = 64 << 20;
    private static final int BUFFER_BYTES = 64 << 10;
    private static final String UTF_8_MARK = "\u00ef\u00bb\u00bf";

    /** The first bytes of packed files, and the program that makes each. */
    private static final Map<String, String> PACKERS =
            Map.of("\u001f\u008b", "gzip", "BZh", "bzip2", "\u00fd7zXZ", "xz", "(\u00b5/\u00fd", "zstd");

    /** The same for those that are not read, with the command that unpacks each. */
    private static final Map<String, String> UNPACKERS = Map.of(
            "\u0004\"M\u0018",
            "lz4cat",
            "PK\u0003\u0004",
            "unzip -p",
            "P*M\u0018",
            "zstdcat",
            "LPKSHHRH",
            "journalctl --file");

    /** A packed file cannot be read on. What came before this place is sound. */
    static final class Damaged extends IOException {
        private static final long serialVersionUID = 1;

        Damaged(String packer, Exception cause) {
            super(
                    "a cut or damaged %s file, or needs more memory than it gets (try: %1$s -dc FILE | pghush analyze -)"
                            .formatted(packer),
                    cause);
        }
    }

    private Unpacking() {}

    /** The log itself, in a stream that {@link #peek} can look into. */
    static InputStream unwrap(InputStream raw) throws IOException {
        InputStream in = new BufferedInputStream(raw, BUFFER_BYTES);
        String packer = byStart(PACKERS, in);
        if (packer != null) {
            in = new BufferedInputStream(new Unpacked(packer, in), BUFFER_BYTES);
        }
        String unpacker = peek(in, 262).endsWith("\0ustar") ? "tar -xOf" : byStart(UNPACKERS, in);
        if (unpacker != null) {
            throw new IOException(
                    "it is packed in a way that is not read; use: " + unpacker + " FILE | pghush analyze -");
        }
        // The zeros at the start of a truncated log would pass for UTF-32.
        Charset charset = TextEncoding.of(peek(in, Long.BYTES).getBytes(ISO_8859_1));
        if (charset.equals(UTF_16LE) || charset.equals(UTF_16BE)) {
            in = inUtf8(in, charset);
        }
        if (peek(in, UTF_8_MARK.length()).equals(UTF_8_MARK)) {
            in.skipNBytes(UTF_8_MARK.length());
        }
        return in;
    }

    /** The next bytes, one char each. They stay in the stream, and so does a fault that comes behind them. */
    static String peek(InputStream in, int count) throws IOException {
        in.mark(count);
        byte[] next = new byte[count];
        int length = 0;
        try {
            for (int read = 0; read >= 0 && length < count; length += Math.max(0, read)) {
                read = in.read(next, length, count - length);
            }
        } catch (Damaged later) {
            // The reader meets it again, when it has had these bytes.
        }
        in.reset();
        return new String(next, 0, length, ISO_8859_1);
    }

    private static @Nullable String byStart(Map<String, String> table, InputStream in) throws IOException {
        String start = peek(in, Long.BYTES);
        return table.keySet().stream()
                .filter(start::startsWith)
                .findAny()
                .map(table::get)
                .orElse(null);
    }

    private static InputStream inUtf8(InputStream in, Charset charset) throws IOException {
        return new BufferedInputStream(ReaderInputStream.builder()
                .setReader(new InputStreamReader(in, charset))
                .setCharset(UTF_8)
                .get());
    }

    /** Gives the libraries' faults one form, and watches how far a file grows. */
    private static final class Unpacked extends InputStream {
        private final String packer;
        private final InputStream packed;
        private @Nullable InputStream unpacker;
        private @Nullable Damaged damage;
        private long bytesIn;
        private long bytesOut;

        Unpacked(String packer, InputStream in) {
            this.packer = packer;
            packed = new ProxyInputStream(in) {
                @Override
                protected void afterRead(int count) {
                    bytesIn += Math.max(0, count);
                }

                /** Java looks for a further gzip member only if bytes are waiting, so it would stop early in a slow pipe. */
                @Override
                public int available() {
                    return 1;
                }
            };
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (damage != null) {
                throw damage;
            } else if (bytesOut > FREE_BYTES && bytesOut / MAX_RATIO > bytesIn) {
                throw new IOException(
                        "it unpacks to more than %d times its size; if that is right, use: %s -dc FILE | pghush analyze -"
                                .formatted(MAX_RATIO, packer));
            }
            try {
                unpacker = unpacker == null ? open() : unpacker;
                int count = unpacker.read(into, offset, length);
                bytesOut += Math.max(0, count);
                return count;
            } catch (IOException | RuntimeException e) {
                damage = new Damaged(packer, e);
                throw damage;
            }
        }

        @Override
        public void close() throws IOException {
            (unpacker == null ? packed : unpacker).close();
        }

        private InputStream open() throws IOException {
            return switch (packer) {
                case "gzip" -> new GZIPInputStream(packed, BUFFER_BYTES);
                case "bzip2" -> new BZip2CompressorInputStream(packed, true);
                case "xz" ->
                    new XZInputStream(
                            packed, (int) Math.min(1 << 18, Runtime.getRuntime().maxMemory() / 2048));
                default -> new ZstdInputStream(packed);
            };
        }
    }
}
