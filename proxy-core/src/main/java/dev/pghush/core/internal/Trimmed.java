package dev.pghush.core.internal;

import dev.pghush.core.policy.Trim;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeTrimmer;
import dev.pghush.core.protocol.NoticeView;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** A notice after the trims of its verdict, and what each of them saved. */
public final class Trimmed {
    private final List<Trim> trims;
    private final int[] saved;
    private byte @Nullable [] body;

    public Trimmed(NoticeView notice, List<Trim> trims) {
        this.trims = trims;
        this.saved = new int[trims.size()];
        body = apply(notice, false);
        apply(notice, true);
    }

    /** The body to deliver, or null if the notice passes as it came. */
    public byte @Nullable [] body() {
        return body;
    }

    /** The bytes that the observed trims, or the enforced ones, have saved. */
    public int saved(boolean observed) {
        int sum = 0;
        for (int i = 0; i < saved.length; i++) {
            sum += trims.get(i).observed() == observed ? saved[i] : 0;
        }
        return sum;
    }

    /** Gives each trim that has saved something, and how many bytes. */
    public void forEachSaving(ObjIntConsumer<Trim> action) {
        for (int i = 0; i < saved.length; i++) {
            if (saved[i] > 0) {
                action.accept(trims.get(i), saved[i]);
            }
        }
    }

    /** Applies the trims of one kind to what is left so far. A trim that would not make it smaller is left out. */
    private byte @Nullable [] apply(NoticeView notice, boolean observed) {
        byte[] result = body;
        for (int i = 0; i < saved.length; i++) {
            if (trims.get(i).observed() == observed) {
                int before = result == null ? notice.wireBytes() - FrameScanner.HEADER : result.length;
                byte[] after =
                        NoticeTrimmer.trim(result == null ? notice.body() : result, trims.get(i), notice.charset());
                if (after.length < before) {
                    saved[i] = before - after.length;
                    result = after;
                }
            }
        }
        return result;
    }
}
