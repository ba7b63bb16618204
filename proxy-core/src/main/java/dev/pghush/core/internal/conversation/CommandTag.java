package dev.pghush.core.internal.conversation;

import io.netty.buffer.ByteBuf;

/** The tags of CommandComplete that tell of a change to the session. They are surer than the SQL: a COMMIT can roll back. */
enum CommandTag {
    COMMIT,
    PREPARE_TRANSACTION,
    ROLLBACK,
    SAVEPOINT,
    DEALLOCATE_ALL,
    CLOSE_CURSOR_ALL,
    DISCARD_ALL,
    OTHER;

    private static final CommandTag[] ALL = values();

    private final String text = name().replace('_', ' ') + '\0';

    /** The tag in so many bytes of a buffer. */
    static CommandTag of(ByteBuf bytes, int index, int length) {
        for (CommandTag tag : ALL) {
            int same = 0;
            while (tag.text.length() == length
                    && same < length
                    && bytes.getByte(index + same) == tag.text.charAt(same)) {
                same++;
            }
            if (same == tag.text.length()) {
                return tag;
            }
        }
        return OTHER;
    }
}
