package dev.pghush.core.internal.session;

import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Count;
import dev.pghush.core.count.Figures;
import dev.pghush.core.protocol.BackendMessages;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The notices that a client has lost and has not yet been told of, counted by rule.
 *
 * <p>The invariant: each such notice is in exactly one summary until {@link #take} tells it. So what a client is told
 * adds up to what it lost, apart from what is still here. A loss that is too small to be worth a notice is not forgotten:
 * it stays, or moves to another summary, until enough has gathered.
 */
final class Summary {
    /** An optional summary is sent once the loss is this many times its own size: about 600 bytes for one of 150. */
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

    /** Returns the loss so far as a notice, and forgets it. It returns null if there is none, or it is optional and too small. */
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
