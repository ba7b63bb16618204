package dev.pghush.core.protocol;

import dev.pghush.core.internal.protocol.BodyReader;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.jspecify.annotations.Nullable;

/**
 * Walks one direction of a connection frame by frame, as the bytes come, and passes or skips each frame. It keeps
 * nothing but the head of a frame that a read cut in two: the header, and as much of the body as the handler asks to
 * see.
 */
public final class FrameScanner {
    /** The type byte and the length. */
    public static final int HEADER = 5;

    private static final int MAX_LENGTH = (1 << 30) + Integer.BYTES;

    /** Decides on frames, and takes what passes. */
    public interface Handler {
        /** How much of the body of a frame of this type {@link #begin} must see. */
        int peek(byte type);

        /** How much of that may be kept until a later read. {@link #begin} sees no more. */
        default int peekAcrossReads(int wanted) {
            return wanted;
        }

        /**
         * Says whether a frame passes. None of it has been emitted yet.
         *
         * @param head holds the first {@code seen} bytes of the body at {@code body}, for this call only
         */
        boolean begin(byte type, int wireBytes, ByteBuf head, int body, int seen);

        /** The last byte of the frame has arrived. */
        void end(byte type, int wireBytes);

        /** Takes ownership of the next bytes of output. */
        void emit(ByteBuf bytes);
    }

    private final ByteBufAllocator allocator;
    private final Handler handler;
    private final @Nullable BodyReader bodies;

    private @Nullable ByteBuf cutHead;

    /** The size that the cut head will have, or 0 while its header is incomplete. */
    private int cutHeadBytes;

    private byte type;
    private int wireBytes;
    private int remaining;
    private boolean passing;

    /** How many bytes at the end of the frame are for the {@link BodyReader}. */
    private int unseen;

    // The read being scanned, and the run of it that has passed but is not yet emitted.
    private @Nullable ByteBuf input;
    private int runStart;
    private int position;
    private boolean stopped;

    /** Makes a scanner that stands at the start of a frame. */
    public FrameScanner(ByteBufAllocator allocator, Handler handler) {
        this.allocator = allocator;
        this.handler = handler;
        bodies = handler instanceof BodyReader reader ? reader : null;
    }

    /**
     * Scans one read and takes ownership of it.
     *
     * @throws ProtocolException at an impossible length, after emitting the frames before it
     */
    public void scan(ByteBuf in) {
        try {
            walk(in);
        } finally {
            in.release();
        }
    }

    /**
     * Scans a read that the caller keeps, and leaves readable what lies behind a {@link #stop}. The handler must be done
     * with each buffer when {@link Handler#emit} returns.
     */
    public void scanUntilStopped(ByteBuf in) {
        walk(in);
        in.readerIndex(position);
    }

    /** Ends {@link #scanUntilStopped} behind the frame that has just ended. */
    public void stop() {
        stopped = true;
    }

    /** Adds a whole frame to the output, and takes ownership of it. The output must be {@link #betweenFrames}. */
    public void insert(ByteBuf frame) {
        emitRun();
        handler.emit(frame);
    }

    /** Whether the output so far ends with a whole frame. */
    public boolean betweenFrames() {
        return remaining == 0 || !passing;
    }

    /** Whether the input so far ends within a frame. */
    public boolean withinFrame() {
        return remaining > 0 || cutHead != null;
    }

    /** Frees what is kept of an unfinished frame. */
    public void release() {
        if (cutHead != null) {
            cutHead.release();
            cutHead = null;
        }
    }

    private void walk(ByteBuf in) {
        input = in;
        stopped = false;
        runStart = position = in.readerIndex();
        int end = in.writerIndex();
        try {
            while (position < end && !stopped) {
                if (remaining == 0 && !beginFrame(in, end)) {
                    break;
                }
                int length = Math.min(remaining, end - position);
                if (unseen > 0 && bodies != null && length > remaining - unseen) {
                    int fresh = length - (remaining - unseen);
                    bodies.read(in, position + length - fresh, fresh);
                    unseen -= fresh;
                }
                if (passing) {
                    position += length;
                } else {
                    skip(length);
                }
                remaining -= length;
                if (remaining == 0) {
                    handler.end(type, wireBytes);
                }
            }
        } finally {
            emitRun();
            input = null;
        }
    }

    /** Asks the handler about the frame at the current position, or returns false if its head is incomplete. */
    private boolean beginFrame(ByteBuf in, int end) {
        if (cutHead == null && end - position >= HEADER) {
            int headBytes = readHeader(in, position);
            if (end - position >= headBytes) {
                passing = handler.begin(type, wireBytes, in, position + HEADER, headBytes - HEADER);
                remaining = wireBytes;
                unseen = headBytes > HEADER ? wireBytes - headBytes : 0;
                return true;
            }
        }
        if (cutHead == null) {
            cutHead = allocator.heapBuffer(HEADER);
            cutHeadBytes = 0;
        }
        ByteBuf head = cutHead;
        if (!fill(head, HEADER, in, end)) {
            return false;
        }
        if (cutHeadBytes == 0) {
            cutHeadBytes = HEADER + handler.peekAcrossReads(readHeader(head, 0) - HEADER);
            head.capacity(cutHeadBytes);
        }
        if (!fill(head, cutHeadBytes, in, end)) {
            return false;
        }
        int headBytes = head.readableBytes();
        passing = handler.begin(type, wireBytes, head, HEADER, headBytes - HEADER);
        remaining = wireBytes - headBytes;
        unseen = headBytes > HEADER ? remaining : 0;
        if (passing) {
            handler.emit(head.retain());
        }
        release();
        return true;
    }

    /** Reads a header, and returns the size of the head that the handler wants. */
    private int readHeader(ByteBuf bytes, int index) {
        type = bytes.getByte(index);
        int length = bytes.getInt(index + 1);
        if (length < Integer.BYTES || length > MAX_LENGTH) {
            throw new ProtocolException(
                    "a message of type 0x%02x has the impossible length %d".formatted(type, length));
        }
        wireBytes = length + 1;
        return HEADER + Math.min(wireBytes - HEADER, handler.peek(type));
    }

    private boolean fill(ByteBuf head, int size, ByteBuf in, int end) {
        int length = Math.min(size - head.readableBytes(), end - position);
        if (length > 0) {
            head.writeBytes(in, position, length);
            skip(length);
        }
        return head.readableBytes() >= size;
    }

    private void skip(int length) {
        emitRun();
        position += length;
        runStart = position;
    }

    private void emitRun() {
        ByteBuf in = input;
        int start = runStart;
        int length = position - start;
        if (in == null || length == 0) {
            return;
        }
        runStart = position;
        handler.emit(length == in.readableBytes() ? in.retain() : in.retainedSlice(start, length));
    }
}
