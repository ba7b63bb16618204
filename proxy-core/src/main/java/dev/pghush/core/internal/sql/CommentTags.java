package dev.pghush.core.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Picks the tags that name code out of comments such as sqlcommenter's {@code route='%2Fsearch',traceparent='...'} and
 * Rails's {@code controller:docs,action:index}. A comment that is anything but a list of tags gives none.
 */
final class CommentTags {
    private static final int MAX_BYTES = 192;
    private static final Pattern ESCAPE = Pattern.compile("%(?![0-9a-fA-F]{2})|\\+");
    private static final List<String> KEYS =
            List.of("controller", "action", "route", "job", "task", "file", "line", "source_location");

    private enum State {
        KEY,
        BEFORE_QUOTE,
        QUOTED,
        BARE,
        AFTER_VALUE,
        NO_TAGS
    }

    /** Each kept tag as its key, a colon, its value and a line break. */
    private final byte[] kept = new byte[MAX_BYTES];

    private int length;
    private int commentStart;
    private int tagStart;
    private boolean wanted;
    private State state = State.KEY;

    void clear() {
        length = commentStart = tagStart = 0;
        state = State.KEY;
    }

    /** Takes the next byte of a comment, its last star included. */
    void read(byte c) {
        boolean blank = (c >= 0 && c <= ' ') || c == '*';
        state = switch (state) {
            case KEY -> inKey(c, blank);
            case BEFORE_QUOTE -> c == '\'' ? State.QUOTED : State.NO_TAGS;
            case QUOTED -> c == '\'' ? endTag(State.AFTER_VALUE) : add(c >= 0 && c < ' ' ? (byte) ' ' : c, state);
            case BARE -> c == ',' ? endTag(State.KEY) : blank ? endTag(State.AFTER_VALUE) : add(c, state);
            case AFTER_VALUE -> c == ',' ? State.KEY : blank ? state : State.NO_TAGS;
            case NO_TAGS -> state;
        };
    }

    void commentEnds() {
        commentStart = tagStart = length = state == State.AFTER_VALUE ? tagStart : commentStart;
        state = State.KEY;
    }

    long addTo(long hash) {
        long result = hash;
        for (int i = 0; i < commentStart; i++) {
            result = SqlLexer.addToName(result, kept[i]);
        }
        return result;
    }

    Map<String, String> tags(Charset charset) {
        if (commentStart == 0) {
            return Map.of();
        }
        Map<String, String> tags = new TreeMap<>();
        new String(kept, 0, commentStart, charset)
                .lines()
                .map(tag -> tag.split(":", 2))
                .filter(tag -> tag.length == 2)
                .forEach(tag -> tags.put(
                        tag[0],
                        URLDecoder.decode(
                                ESCAPE.matcher(tag[1])
                                        .replaceAll(sign -> sign.group().equals("+") ? "%2B" : "%25"),
                                UTF_8)));
        return Collections.unmodifiableMap(tags);
    }

    private State inKey(byte c, boolean blank) {
        if (c == '=' || c == ':') {
            wanted = false;
            for (int i = 0; i < KEYS.size(); i++) {
                wanted |= keyIs(KEYS.get(i));
            }
            return add((byte) ':', c == '=' ? State.BEFORE_QUOTE : State.BARE);
        } else if (blank) {
            return length == tagStart ? State.KEY : State.NO_TAGS;
        }
        return add(c, State.KEY);
    }

    private boolean keyIs(String key) {
        int same = 0;
        while (same < key.length() && tagStart + same < length && kept[tagStart + same] == key.charAt(same)) {
            same++;
        }
        return same == key.length() && tagStart + same == length;
    }

    private State add(byte c, State next) {
        if (length < MAX_BYTES) {
            kept[length++] = c;
        }
        return next;
    }

    /** A tag that does not fit is left out. */
    private State endTag(State next) {
        if (wanted && length < MAX_BYTES) {
            kept[length++] = '\n';
            tagStart = length;
        }
        length = tagStart;
        return next;
    }
}
