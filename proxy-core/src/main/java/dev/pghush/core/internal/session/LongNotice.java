package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.protocol.Characters;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeView;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.charset.Charset;

/**
 * A notice that is longer than the rules may see, with its long fields shortened as it goes by. The message comes first and
 * CONTEXT behind it, so the mere start of such a notice would not say which function raised it.
 */
public final class LongNotice {
    /** A notice up to this size gets its verdict when all of it has come. A larger one gets it by its start. */
    public static final int MAX_HELD = 1 << 20;

    /** What the fields behind a long one may take, together and each. */
    static final int RESERVE = 2048;

    private static final int FIELD_BYTES = 512;
    private static final byte[] MARK = "...".getBytes(US_ASCII);

    private final ByteBuf kept;
    private final int headBytes;
    private final int fieldBytes;
    private final Charset charset;

    /** Where the field at hand begins, or -1 between fields. */
    private int field = -1;

    private boolean cut;

    /** Keeps so many bytes at most. It must be {@link #release}d. */
    LongNotice(ByteBufAllocator allocator, int capacity, Charset charset) {
        kept = allocator.heapBuffer(capacity, capacity);
        int reserve = capacity > Budget.FLOOR ? Math.min(RESERVE, capacity) : capacity / 2;
        headBytes = capacity - reserve;
        fieldBytes = Math.min(FIELD_BYTES, reserve / 2);
        this.charset = charset;
    }

    /** Takes the next bytes of the body. */
    void read(ByteBuf bytes, int index, int length) {
        for (int at = index, end = index + length; at < end; ) {
            field = field < 0 ? kept.writerIndex() : field;
            int nul = bytes.indexOf(at, end, (byte) 0);
            int size = (nul < 0 ? end : nul) - at;
            int limit = Math.min(kept.capacity() - MARK.length - 1, Math.max(headBytes, field + fieldBytes));
            int taken = Math.max(0, Math.min(size, limit - kept.writerIndex()));
            kept.writeBytes(bytes, at, taken);
            cut |= taken < size;
            if (nul >= 0) {
                endField();
            }
            at += size + 1;
        }
    }

    /** Shows what is kept so far in a view. */
    NoticeView in(NoticeView view, int wireBytes) {
        // A body of the whole length would be taken for the notice itself.
        return view.wrap(
                kept, 0, Math.min(kept.writerIndex(), wireBytes - FrameScanner.HEADER - 1), wireBytes, charset);
    }

    void release() {
        kept.release();
    }

    private void endField() {
        int length = kept.writerIndex() - field;
        if (cut && length > 0) {
            kept.writerIndex(field + Characters.wholeIn(kept.array(), kept.arrayOffset() + field, length, charset))
                    .writeBytes(MARK);
        }
        if (length > 0) {
            kept.writeByte(0);
        }
        field = -1;
        cut = false;
    }
}
