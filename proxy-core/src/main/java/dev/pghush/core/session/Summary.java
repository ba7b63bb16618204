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
        count(rule).add(1, bytes);
    }

    /** Whether part of this statement's loss has been told, so that the rest must be too. */
    boolean begun() {
        return begun;
    }

    /** Takes the loss so far as a notice, unless there is none, or it is optional and too small. */
    @Nullable
    ByteBuf take(boolean optional, @Nullable String hint) {
        if (byRule.isEmpty()) {
            return null;
        }
        Count total = new Count();
        byRule.values().forEach(count -> total.add(count.events(), count.bytes()));
        String message = "suppressed " + Figures.counted(total.events(), "notice") + " (" + Figures.bytes(total.bytes())
                + ") by " + rules() + when;
        ByteBuf notice = hint == null ? BackendMessages.notice(message) : BackendMessages.notice(message, hint);
        if (optional && total.bytes() < (long) WORTH * notice.readableBytes()) {
            notice.release();
            return null;
        }
        byRule.clear();
        begun = true;
        return notice;
    }

    /** Hands what has not been told to another summary. */
    void moveTo(Summary other) {
        byRule.forEach((rule, count) -> other.count(rule).add(count.events(), count.bytes()));
        byRule.clear();
    }

    void statementEnds() {
        begun = false;
    }

    private Count count(String rule) {
        return byRule.computeIfAbsent(rule, name -> new Count());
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
