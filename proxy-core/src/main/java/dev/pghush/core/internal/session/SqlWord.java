package dev.pghush.core.internal.session;

import io.netty.buffer.ByteBuf;

/** Looks for a word in a client's SQL without decoding it. */
final class SqlWord {
    private SqlWord() {}

    /** Whether an ASCII word stands at an index, in any letter case, and within the SQL's start and end. */
    static boolean standsAt(String word, int index, ByteBuf sql, int start, int end) {
        if (index < start || index + word.length() > end) {
            return false;
        }
        int same = 0;
        while (same < word.length() && (sql.getByte(index + same) | 0x20) == (word.charAt(same) | 0x20)) {
            same++;
        }
        return same == word.length();
    }
}
