package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.function.ObjLongConsumer;

/** Cuts bytes into lines, in one buffer of a fixed size. A line may begin in one stream and end in the next. */
final class LineSplitter {
    private static final int READ_BYTES = 64 << 10;

    /** A longer line ends the reading, since it may never end. */
    private static final int MAX_LINE_BYTES = 64 << 20;

    /** So much is kept of a line that is too long, which is enough to tell what kind of line it is. */
    private static final int START_BYTES = 1024;

    private final byte[] buffer = new byte[Entry.MAX_BYTES + READ_BYTES];
    private final Charset otherEncoding;
    private final ReadCounts counts;
    private final ObjLongConsumer<String> reader;

    // The line that has not ended yet: its bytes at the start of the buffer, and those that were let go.
    private int kept;
    private long dropped;

    /**
     * @param otherEncoding reads the lines that are not UTF-8. Each database logs in its own, so a file can mix them.
     * @param reader gets each line without its end, and the bytes that it takes in the log
     */
    LineSplitter(Charset otherEncoding, ReadCounts counts, ObjLongConsumer<String> reader) {
        this.otherEncoding = otherEncoding;
        this.counts = counts;
        this.reader = reader;
    }

    /** Reads a stream to its end. Its {@code start} shows whether its lines end in CR alone. */
    void read(InputStream in, String start) throws IOException {
        char lineEnd = start.chars().filter(c -> c == '\r').count()
                        > 2 * start.chars().filter(c -> c == '\n').count()
                ? '\r'
                : '\n';
        while (readPiece(in, lineEnd)) {
            if (dropped > MAX_LINE_BYTES) {
                throw new IOException("it has a line of more than " + (MAX_LINE_BYTES >> 20) + " MiB");
            }
        }
    }

    private boolean readPiece(InputStream in, char lineEnd) throws IOException {
        int count = in.read(buffer, kept, READ_BYTES);
        if (count < 0) {
            return false;
        }
        int length = kept + count;
        // A string is searched many bytes at a time, and an array is not.
        String piece = new String(buffer, kept, count, ISO_8859_1);
        piece = piece.replace(lineEnd, '\n');
        int start = 0;
        for (int end = piece.indexOf('\n'); end >= 0; end = piece.indexOf('\n', end + 1)) {
            line(start, kept + end, 1);
            start = kept + end + 1;
        }
        start = behindZeros(start, length);
        kept = length - start;
        System.arraycopy(buffer, start, buffer, 0, kept);
        if (kept > Entry.MAX_BYTES) {
            dropped += kept - START_BYTES;
            kept = START_BYTES;
        }
        return true;
    }

    /** Takes what is left as a line, although it has no end. */
    void finish() {
        if (kept > 0) {
            counts.unendedLines++;
            line(0, kept, 0);
            kept = 0;
        }
    }

    private void line(int from, int end, int endBytes) {
        int start = behindZeros(from, end);
        int length = end - start - (end > start && buffer[end - 1] == '\r' ? 1 : 0);
        String text = new String(buffer, start, length, UTF_8);
        if (text.indexOf('\ufffd') >= 0
                && dropped == 0
                && !ByteBufUtil.isText(Unpooled.wrappedBuffer(buffer, start, length), UTF_8)) {
            text = new String(buffer, start, length, otherEncoding);
            counts.otherEncodingLines++;
        }
        long bytes = dropped + end - start + endBytes;
        dropped = 0;
        reader.accept(text, bytes);
    }

    /** A log that is truncated while the server writes it can begin with a hole full of zeros. */
    private int behindZeros(int start, int end) {
        int at = start;
        while (at < end && buffer[at] == 0) {
            at++;
        }
        return at;
    }
}
