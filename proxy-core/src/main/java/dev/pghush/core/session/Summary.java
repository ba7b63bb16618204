package dev.pghush.core.session;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Figures;
import dev.pghush.core.protocol.BackendMessages;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a client has lost and has not yet been told. */
final class Summary {
    /** After a session's first summary, one must stand for this many times its own size. */
    private static final int WORTH = 4;

    private final Map<String, Count> byRule = new LinkedHashMap<>();
    private final String when;
    private boolean begun;

    /** Makes an empty summary. {@code when} ends its sentence. */
    Summary(String when) {
        this.when = when;
    }

    void add(String rule, int bytes) {
        Count count = byRule.get(rule);
        if (count == null) {
            count = new Count();
            byRule.put(rule, count);
        }
        count.add(1, bytes);
    }

    /** Whether part of this statement's loss has been told, so that the rest must be too. */
    boolean begun() {
        return begun;
    }

    /** Takes the loss so far as a notice, unless there is none, or it is optional and too small. */
    @Nullable
    ByteBuf take(boolean optional) {
        if (byRule.isEmpty()) {
            return null;
        }
        Count total = new Count();
        byRule.values().forEach(count -> total.add(count.events(), count.bytes()));
        ByteBuf notice = BackendMessages.notice("suppressed " + Figures.counted(total.events(), "notice") + " ("
                + Figures.bytes(total.bytes()) + ") by " + rules() + when);
        if (optional && total.bytes() < (long) WORTH * notice.readableBytes()) {
            notice.release();
            return null;
        }
        byRule.clear();
        begun = true;
        return notice;
    }

    void reset() {
        if (!byRule.isEmpty()) {
            byRule.clear();
        }
        begun = false;
    }

    private String rules() {
        if (byRule.size() == 1) {
            return "rule \"" + byRule.keySet().iterator().next() + "\"";
        }
        return byRule.entrySet().stream()
                .map(rule -> "\"" + rule.getKey() + "\" (" + rule.getValue().events() + ")")
                .collect(joining(", ", "rules ", ""));
    }
}
