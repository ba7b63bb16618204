package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.protocol.BackendMessages;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.List;

/** Builds and splits protocol messages. */
public final class Frames {
    public static final byte[] COMPLETE = frame('C', "DO\0");
    public static final byte[] READY = frame('Z', "I");
    public static final byte[] ERROR = frame('E', "SERROR\0C22012\0Mbroken\0\0");
    public static final byte[] AUTHENTICATED = frame('R', "\0\0\0\0");
    public static final byte[] QUERY = frame('Q', "select 1\0");

    private Frames() {}

    public static byte[] frame(char type, String body) {
        return ByteBufUtil.getBytes(BackendMessages.frame((byte) type, body.getBytes(ISO_8859_1)));
    }

    public static byte[] notice(String message) {
        return frame(
                'N',
                "SNOTICE\0VNOTICE\0C00000\0M" + message
                        + "\0WPL/pgSQL function f() line 3 at RAISE\0Rexec_stmt_raise\0\0");
    }

    public static byte[] concat(List<byte[]> frames) {
        return ByteBufUtil.getBytes(Unpooled.wrappedBuffer(frames.toArray(byte[][]::new)));
    }

    /** The message of each notice, and the type of each other frame. */
    public static List<String> describe(byte[] stream) {
        List<String> described = new ArrayList<>();
        for (ByteBuf in = Unpooled.wrappedBuffer(stream); in.isReadable(); ) {
            char type = (char) in.readByte();
            String body = in.readCharSequence(in.readInt() - 4, ISO_8859_1).toString();
            described.add(type == 'N' ? body.replaceFirst("(?s).*?\0M([^\0]*).*", "$1") : String.valueOf(type));
        }
        return described;
    }
}
