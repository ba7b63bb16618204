package dev.pghush.core.protocol;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.pghush.core.internal.protocol.Characters;
import dev.pghush.core.policy.Trim;
import java.io.ByteArrayOutputStream;
import java.nio.charset.Charset;

/** Rebuilds the body of a notice without some of its fields, and with its long texts shortened. */
public final class NoticeTrimmer {
    private static final byte[] MARK = "...".getBytes(US_ASCII);
    private static final String TEXT_FIELDS = "MDHWq";

    private NoticeTrimmer() {}

    /** Applies a trim to a body, which may be cut off. A cut-off text is marked; another cut-off field is left out. */
    public static byte[] trim(byte[] body, Trim trim, Charset charset) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int at = 0, end; at < body.length && body[at] != 0; at = end + 1) {
            end = at + 1;
            while (end < body.length && body[end] != 0) {
                end++;
            }
            byte code = body[at];
            int length = end - at - 1;
            boolean cutOff = end == body.length;
            boolean text = TEXT_FIELDS.indexOf(code) >= 0;
            if (stripped(code, trim) || (cutOff && !text)) {
                continue;
            }
            out.write(code);
            if (text && (cutOff || length > trim.truncate())) {
                int room = Math.max(0, Math.min(length, trim.truncate() - MARK.length));
                out.write(body, at + 1, Characters.wholeIn(body, at + 1, room, charset));
                out.writeBytes(MARK);
            } else {
                out.write(body, at + 1, length);
            }
            out.write(0);
        }
        out.write(0);
        return out.toByteArray();
    }

    private static boolean stripped(byte code, Trim trim) {
        return switch (code) {
            case 'W' -> trim.strip().contains(Trim.Part.CONTEXT);
            case 'D' -> trim.strip().contains(Trim.Part.DETAIL);
            case 'H' -> trim.strip().contains(Trim.Part.HINT);
            case 'F', 'L', 'R' -> trim.strip().contains(Trim.Part.LOCATION);
            default -> false;
        };
    }
}
