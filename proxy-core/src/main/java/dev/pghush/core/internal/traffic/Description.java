package dev.pghush.core.internal.traffic;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.pghush.core.internal.sql.SqlLexer;
import dev.pghush.core.policy.Hash;
import io.netty.buffer.ByteBuf;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The columns of a result, from its RowDescription.
 *
 * @param byteas the places of those of that type
 */
record Description(List<String> names, BitSet byteas) {
    /** The longest description: 1,664 columns with the longest names. */
    static final int MAX_BYTES = 1664 * (64 + 18) + 2;

    private static final int BYTEA = 17;

    // Behind a name: its table and place there, its type, and the type's size, modifier and format.
    private static final int TYPE_OFFSET = 6;
    private static final int FIELD_BYTES = 18;

    /** Reads a body, which may be cut off. */
    static Description read(ByteBuf bytes, int body, int seen, Charset charset) {
        int count = seen < Short.BYTES ? 0 : bytes.getUnsignedShort(body);
        List<String> names = new ArrayList<>();
        BitSet byteas = new BitSet(0);
        int end = body + seen;
        for (int at = body + Short.BYTES; names.size() < count && at < end; ) {
            int nul = bytes.indexOf(at, end, (byte) 0);
            if (nul < 0 || nul + FIELD_BYTES >= end) {
                break;
            }
            byteas.set(names.size(), bytes.getInt(nul + 1 + TYPE_OFFSET) == BYTEA);
            names.add(bytes.toString(at, Math.min(nul - at, SqlLexer.NAME_BYTES), charset));
            at = nul + 1 + FIELD_BYTES;
        }
        return new Description(distinct(names), byteas);
    }

    /** A join often has several columns of one name. Each of those gets its place. */
    private static List<String> distinct(List<String> names) {
        if (names.size() < 2 || new HashSet<>(names).size() == names.size()) {
            return List.copyOf(names);
        }
        Map<String, Long> uses = names.stream().collect(groupingBy(name -> name, counting()));
        return IntStream.range(0, names.size())
                .mapToObj(i ->
                        names.get(i) + (uses.getOrDefault(names.get(i), 1L) > 1 ? " (column " + (i + 1) + ")" : ""))
                .toList();
    }

    /** A hash of a body, which tells a known description without reading it. */
    static long hash(ByteBuf bytes, int body, int seen) {
        long hash = Hash.add(Hash.EMPTY, seen);
        for (int at = 0; at + Long.BYTES <= seen; at += Long.BYTES) {
            hash = Hash.add(hash, bytes.getLong(body + at));
        }
        return hash;
    }

    int heapBytes() {
        int bytes = 128;
        for (int i = 0; i < names.size(); i++) {
            bytes += 56 + names.get(i).length();
        }
        return bytes;
    }
}
