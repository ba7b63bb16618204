package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of a NoticeResponse, or of an ErrorResponse, which has the same layout. One instance serves notice
 * after notice, and decodes a field only when it is asked for. It takes any bytes: a field that is cut off ends there.
 */
public final class NoticeView implements Notice {
    private static final Severity[] LEVELS = {
        Severity.NOTICE, Severity.WARNING, Severity.INFO, Severity.LOG, Severity.DEBUG
    };
    private static final byte[][] LEVEL_NAMES = ascii(Stream.of(LEVELS).map(Severity::name));

    /** The C functions through which PL/pgSQL, PL/Python, PL/Perl and PL/Tcl send a user's message. */
    private static final byte[][] RAISING_ROUTINES =
            ascii(Stream.of("exec_stmt_raise", "PLy_output", "plperl_util_elog", "pltcl_elog"));

    private static final int LETTERS = 26;

    private static final String OTHER_CODES = "CHPpqstcdnFLR";
    private static final List<String> OTHER_NAMES = List.of(
            "sqlstate",
            "hint",
            "position",
            "internal_position",
            "internal_query",
            "schema",
            "table",
            "column",
            "data_type",
            "constraint",
            "file",
            "line",
            "routine");

    // The body, with room behind it for a terminator and a whole word to be read.
    private byte[] body = new byte[512];
    private ByteBuffer window = ByteBuffer.wrap(body);
    private int seen;
    private int wireBytes;

    // Where each field lies, by its upper-case code. Bit masks say which are present and which are decoded.
    private final int[] starts = new int[LETTERS];
    private final int[] ends = new int[LETTERS];
    private int present;
    private int decoded;

    private final DecodedText[] texts =
            Stream.of(Field.values()).map(field -> new DecodedText()).toArray(DecodedText[]::new);
    private CharsetDecoder decoder = lenient(UTF_8);
    private Severity severity = Severity.OTHER;

    /** What {@link #place} gives, or 0 until it is asked for. */
    private long place;

    /** Views the notice whose body starts at {@code index}, of which {@code seen} bytes are there. */
    public NoticeView wrap(ByteBuf bytes, int index, int seen, int wireBytes, Charset charset) {
        if (body.length < seen + Long.BYTES) {
            body = new byte[Math.max(seen + Long.BYTES, 2 * body.length)];
            window = ByteBuffer.wrap(body);
        }
        bytes.getBytes(index, body, 0, seen);
        body[seen] = 0;
        this.seen = seen;
        this.wireBytes = wireBytes;
        if (!charset.equals(decoder.charset())) {
            decoder = lenient(charset);
        }
        findFields();
        int level = indexIn(LEVEL_NAMES, has('V') ? 'V' : 'S');
        severity = level >= 0 ? LEVELS[level] : onlyMessage() ? Severity.NOTICE : Severity.OTHER;
        place = 0;
        return this;
    }

    @Override
    public Severity severity() {
        return severity;
    }

    @Override
    public Source source() {
        if (!has('R') || (!whole() && ends['R' - 'A'] == seen)) {
            return severity == Severity.WARNING || onlyMessage() ? Source.SERVER : Source.UNKNOWN;
        }
        return indexIn(RAISING_ROUTINES, 'R') < 0 ? Source.SERVER : Source.RAISE;
    }

    @Override
    public int wireBytes() {
        return wireBytes;
    }

    @Override
    public @Nullable CharSequence text(Field field) {
        if (!has(field.code())) {
            return null;
        }
        int slot = field.code() - 'A';
        DecodedText text = texts[field.ordinal()];
        if ((decoded & 1 << slot) == 0) {
            text.decode(decoder, window.limit(ends[slot]).position(starts[slot]));
            decoded |= 1 << slot;
        }
        return text;
    }

    @Override
    public int wireBytes(Field field) {
        int slot = field.code() - 'A';
        return has(field.code()) ? ends[slot] - starts[slot] + 2 : 0;
    }

    @Override
    public Map<String, String> otherFields() {
        Map<String, String> fields = new LinkedHashMap<>();
        for (int at = 0; at < seen && body[at] != 0; ) {
            int known = OTHER_CODES.indexOf(body[at]);
            int end = EightAtATime.nextZero(body, at + 1);
            if (known >= 0) {
                fields.put(OTHER_NAMES.get(known), new String(body, at + 1, end - at - 1, charset()));
            }
            at = end + 1;
        }
        return fields;
    }

    @Override
    public long likeness() {
        // In some other encodings a digit's byte can be part of another character.
        return hash(place(), 'M', charset().equals(UTF_8));
    }

    @Override
    public long place() {
        if (place == 0) {
            long hash = Hash.add(charset().hashCode(), (long) severity.ordinal() << Integer.SIZE);
            place = hash(hash(hash(hash(hash, 'W', false), 'C', false), 'F', false), 'L', false);
        }
        return place;
    }

    /** Whether all of the notice was seen. */
    public boolean whole() {
        return seen + FrameScanner.HEADER == wireBytes;
    }

    /** The encoding of its texts. */
    public Charset charset() {
        return decoder.charset();
    }

    /** A copy of the body, as far as it was seen. */
    public byte[] body() {
        return Arrays.copyOf(body, seen);
    }

    /** Appends the body, as far as it was seen, to a buffer. */
    public void writeBody(ByteBuf out) {
        out.writeBytes(body, 0, seen);
    }

    private void findFields() {
        present = 0;
        decoded = 0;
        for (int at = 0; at < seen && body[at] != 0; ) {
            int slot = body[at] - 'A';
            int end = EightAtATime.nextZero(body, at + 1);
            if (slot >= 0 && slot < LETTERS) {
                present |= 1 << slot;
                starts[slot] = at + 1;
                ends[slot] = end;
            }
            at = end + 1;
        }
    }

    private long hash(long hash, char code, boolean digitsAlike) {
        return has(code)
                ? EightAtATime.hash(hash, body, starts[code - 'A'], ends[code - 'A'], digitsAlike)
                : Hash.add(hash, 0);
    }

    /** Some extensions write a notice themselves, as orafce's dbms_output does, and give it no other field. */
    private boolean onlyMessage() {
        return present == 1 << ('M' - 'A') && whole();
    }

    private boolean has(char code) {
        return (present & 1 << (code - 'A')) != 0;
    }

    private int indexIn(byte[][] values, char code) {
        int slot = code - 'A';
        for (int i = 0; has(code) && i < values.length; i++) {
            if (Arrays.equals(body, starts[slot], ends[slot], values[i], 0, values[i].length)) {
                return i;
            }
        }
        return -1;
    }

    private static CharsetDecoder lenient(Charset charset) {
        return charset.newDecoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .onUnmappableCharacter(CodingErrorAction.REPLACE);
    }

    private static byte[][] ascii(Stream<String> names) {
        return names.map(name -> name.getBytes(US_ASCII)).toArray(byte[][]::new);
    }
}
