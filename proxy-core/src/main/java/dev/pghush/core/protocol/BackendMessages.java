package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.postgresql.core.PgMessageType;

/** The messages that the proxy writes to a client. The caller owns each buffer. */
public final class BackendMessages {
    private BackendMessages() {}

    /** A NOTICE from the proxy. */
    public static ByteBuf notice(String message) {
        return frame(PgMessageType.NOTICE_RESPONSE, fields("NOTICE", "00000", message, ""));
    }

    /** The same with a HINT. */
    public static ByteBuf notice(String message, String hint) {
        return frame(PgMessageType.NOTICE_RESPONSE, fields("NOTICE", "00000", message, "H" + hint + "\0"));
    }

    /** A FATAL error from the proxy. */
    public static ByteBuf fatal(SqlState state, String message) {
        return frame(PgMessageType.ERROR_RESPONSE, fields("FATAL", state.code(), message, ""));
    }

    /** An error as clients of protocol 2 read it. */
    public static ByteBuf unframedError(String message) {
        return Unpooled.copiedBuffer("EFATAL:  pghush: " + message + "\n\0", US_ASCII);
    }

    /** A body behind its header. */
    public static ByteBuf frame(byte type, byte[] body) {
        return Unpooled.buffer(FrameScanner.HEADER + body.length)
                .writeByte(type)
                .writeInt(Integer.BYTES + body.length)
                .writeBytes(body);
    }

    // ASCII reads the same in every client encoding.
    private static byte[] fields(String severity, String state, String message, String more) {
        return ("S" + severity + "\0V" + severity + "\0C" + state + "\0Mpghush: " + message.replace('\0', ' ') + "\0"
                        + more + "\0")
                .getBytes(US_ASCII);
    }
}
