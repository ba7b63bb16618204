package dev.pghush.core.policy;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One NoticeResponse. It is a reused view: neither it nor its texts may be kept beyond the call that gave it. */
public interface Notice {
    /** The notice's level. */
    Severity severity();

    /** Who wrote it. A warning that does not say counts as the server's. */
    Source source();

    /** Its size on the wire, type byte and length included. */
    int wireBytes();

    /** A field's text as far as it was seen, or null if it was not seen. */
    @Nullable
    CharSequence text(Field field);

    /** What a field weighs on the wire as far as it was seen, or 0 if it was not seen. */
    int wireBytes(Field field);

    /** Copies of its fields beside the severity, message, detail and context, by names such as {@code hint}. It allocates. */
    default Map<String, String> otherFields() {
        return Map.of();
    }

    /**
     * A hash that is quick to get. Notices that share it have the same severity and CONTEXT, and their messages differ at most in
     * having one digit for another.
     */
    long likeness();

    /** A hash that is quick to get. Notices that share it have the same severity, SQLSTATE, CONTEXT, file and line. */
    default long place() {
        long hash = Hash.add(Hash.add(Hash.EMPTY, severity().ordinal()), source().ordinal());
        hash = Hash.add(Hash.add(hash, text(Field.SQLSTATE)), text(Field.CONTEXT));
        return Hash.add(Hash.add(hash, text(Field.FILE)), text(Field.LINE));
    }
}
