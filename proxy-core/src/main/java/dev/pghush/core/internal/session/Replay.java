package dev.pghush.core.internal.session;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Suppression;
import dev.pghush.core.protocol.NoticeView;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.postgresql.core.PgMessageType;

/**
 * The last suppressed notices of a statement, kept in case it fails. They lie in one buffer, oldest first, each as the
 * index of its rule, its severity and its frame. When the budget is short, fewer are kept.
 */
final class Replay {
    private static final int MAX_BYTES = 32 * 1024;
    private static final int PREFIX = Short.BYTES + Byte.BYTES;
    private static final int ANY_RULE = -1;
    private static final Severity[] SEVERITIES = Severity.values();

    /** A rule, and how many of its notices are kept. */
    private static final class Share {
        final String rule;
        int notices;

        Share(String rule) {
            this.rule = rule;
        }
    }

    private final ByteBufAllocator allocator;
    private final Budget budget;
    private final List<Share> shares = new ArrayList<>(0);
    private ByteBuf kept = Unpooled.EMPTY_BUFFER;
    private int wireBytes;

    Replay(ByteBufAllocator allocator, Budget budget) {
        this.allocator = allocator;
        this.budget = budget;
    }

    void keep(NoticeView notice, Suppression by) {
        if (!notice.whole() || notice.wireBytes() > MAX_BYTES) {
            return;
        }
        int rule = indexOf(by.rule());
        while (shares.get(rule).notices >= by.replay()) {
            forgetOldest(rule);
        }
        while (wireBytes + notice.wireBytes() > MAX_BYTES) {
            forgetOldest(ANY_RULE);
        }
        while (!makeRoom(PREFIX + notice.wireBytes())) {
            if (!kept.isReadable()) {
                return;
            }
            forgetOldest(ANY_RULE);
        }
        kept.writeShort(rule)
                .writeByte(notice.severity().ordinal())
                .writeByte(PgMessageType.NOTICE_RESPONSE)
                .writeInt(notice.wireBytes() - 1);
        notice.writeBody(kept);
        shares.get(rule).notices++;
        wireBytes += notice.wireBytes();
    }

    /** Hands over each frame, oldest first. The receiver releases it. */
    void deliver(BiConsumer<ByteBuf, Severity> receiver) {
        for (int at = kept.readerIndex(); at < kept.writerIndex(); at += PREFIX + frameBytes(at)) {
            receiver.accept(
                    kept.retainedSlice(at + PREFIX, frameBytes(at)), SEVERITIES[kept.getByte(at + Short.BYTES)]);
        }
    }

    void clear() {
        if (!shares.isEmpty()) {
            shares.clear();
            kept.release();
            kept = Unpooled.EMPTY_BUFFER;
            wireBytes = 0;
        }
    }

    private int indexOf(String rule) {
        for (int i = 0; i < shares.size(); i++) {
            if (shares.get(i).rule.equals(rule)) {
                return i;
            }
        }
        shares.add(new Share(rule));
        return shares.size() - 1;
    }

    private void forgetOldest(int rule) {
        int first = kept.readerIndex();
        int at = first;
        while (rule != ANY_RULE && kept.getShort(at) != rule) {
            at += PREFIX + frameBytes(at);
        }
        int size = PREFIX + frameBytes(at);
        shares.get(kept.getShort(at)).notices--;
        wireBytes -= frameBytes(at);
        // The older notices of other rules move up over it.
        System.arraycopy(
                kept.array(), kept.arrayOffset() + first, kept.array(), kept.arrayOffset() + first + size, at - first);
        kept.skipBytes(size);
    }

    /** The buffer is kept half as large again as its content, so that a flood seldom has to move it. */
    private boolean makeRoom(int bytes) {
        if (kept.writableBytes() >= bytes) {
            return true;
        }
        int needed = kept.readableBytes() + bytes;
        int ample = Math.max(Budget.FLOOR, needed + needed / 2);
        Budget.Use use = ample > Budget.FLOOR ? Budget.Use.LONG_REPLAY : Budget.Use.REPLAY;
        if (needed + needed / 4 > kept.capacity() && budget.allows(use, ample - kept.capacity())) {
            ByteBuf larger = allocator.heapBuffer(ample).writeBytes(kept);
            kept.release();
            kept = larger;
        }
        return kept.discardReadBytes().writableBytes() >= bytes;
    }

    private int frameBytes(int at) {
        return 1 + kept.getInt(at + PREFIX + 1);
    }
}
