package dev.pghush.lab.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.util.stream.Stream;

/**
 * A message.
 *
 * @param body one char for each byte
 */
public record Frame(char type, String body) {
    /** AuthenticationOk. */
    public static final Frame AUTHENTICATED = new Frame('R', "\0\0\0\0");

    /** ReadyForQuery, outside a transaction. */
    public static final Frame READY = new Frame('Z', "I");

    /** A simple query. */
    public static Frame query(String sql) {
        return new Frame('Q', new String(sql.getBytes(UTF_8), ISO_8859_1) + "\0");
    }

    /** A notice as PL/pgSQL raises it. */
    public static Frame notice(String message) {
        return new Frame(
                'N',
                "SNOTICE\0VNOTICE\0C00000\0M" + message
                        + "\0WPL/pgSQL function job(integer) line 3 at RAISE\0Fpl_exec.c\0L3917\0Rexec_stmt_raise\0\0");
    }

    /** A number as the protocol writes it. */
    public static String int32(int value) {
        return new String(ByteBuffer.allocate(4).putInt(value).array(), ISO_8859_1);
    }

    /** A number in letters, which no template takes for a number. */
    public static String word(long number) {
        return Long.toString(number)
                .chars()
                .mapToObj(digit -> Character.toString(digit - '0' + 'k'))
                .collect(joining());
    }

    /** The frame on the wire, one char for each byte. */
    public String wire() {
        return type + int32(body.length() + 4) + body;
    }

    /** A field of a notice or an error, or an empty text. */
    public String field(char code) {
        return Stream.of(body.split("\0"))
                .filter(field -> field.indexOf(code) == 0)
                .map(field -> field.substring(1))
                .findFirst()
                .orElse("");
    }
}
